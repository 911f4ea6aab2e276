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

/// `FrameContext` is a frame on its way through a set of lanes.
struct FrameContext {
  Frame frame;
  SegmentId segment;
  std::optional<std::vector<Detection>> found;  // The leading lane found these people. They are not smoothed.
  Parts sought{};  // The leading lane searched for these parts, and found them in `part_crops`.
  PartCrops part_crops{};
  std::optional<std::vector<Circle>> faces{};  // Privacy needs these faces around the people who were found.
};

/// Holds what a set of lanes remembers from frame to frame.
struct TrackerState {
  Tracker tracker;
  SegmentId segment;
  cv::Size size{};
  PartCrops part_crops{};  // Hands and faces are expected in these crops in the next frame.
};

/// Holds what one lane remembers from frame to frame.
struct LaneState {
  std::shared_ptr<Lane> lane;
  SideSwapFilter sides;
  OneEuroFilter filter;
  SegmentId segment;
};

/// Takes a frame through one lane, for `run`, the live session and exports alike. The first lane to get a context
/// leads: it finds the people, and only it touches `tracking`. The others follow, and infer the same people.
Result process_frame(FrameContext& context, LaneState& state, TrackerState& tracking, bool smooth,
                     DeviceLock& device_lock);

}  // namespace posescope
