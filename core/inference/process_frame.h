#pragma once

#include "inference/lane.h"
#include "inference/segment.h"
#include "tracking/one_euro_filter.h"
#include "tracking/side_swap_filter.h"

namespace posescope {

struct PoseOptions {
  TrackerOptions tracking;
  bool smooth = true;
};

/// A frame on its way through a set of lanes.
struct FrameContext {
  Frame frame;
  SegmentId segment;
  std::optional<std::vector<Detection>> found;  // by the lane that came first, unsmoothed
  Parts sought{};                               // by that lane, which found these
  PartCrops part_crops{};
  std::optional<std::vector<Circle>> faces{};  // for privacy, around those who were found
};

/// What the set remembers from frame to frame.
struct TrackerState {
  Tracker tracker;
  SegmentId segment;
  cv::Size size{};
  PartCrops part_crops{};  // for the next frame
};

/// What one lane of it remembers.
struct LaneState {
  std::shared_ptr<Lane> lane;
  SideSwapFilter sides;
  OneEuroFilter filter;
  SegmentId segment;
};

/// Takes a frame through one lane, for `run`, the live session and exports alike. The first lane to get a moment finds
/// its people, and only that one touches `tracking`. The others look at the same people.
Result process_frame(FrameContext& context, LaneState& state, TrackerState& tracking, bool smooth,
                     DeviceLock& device_lock);

}  // namespace posescope
