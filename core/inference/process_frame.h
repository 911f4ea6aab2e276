#pragma once

#include "inference/lane.h"
#include "inference/segment.h"
#include "kinematics/yaw_filter.h"
#include "tracking/one_euro_filter.h"
#include "tracking/side_swap_filter.h"

namespace posescope {

struct PoseOptions {
  TrackerOptions tracking;
  bool smooth = true;
  Parts parts{};
};

/// `FrameContext` is a frame on its way through a set of lanes.
struct FrameContext {
  Frame frame;
  SegmentId segment;
  Parts parts{};  // Every lane is asked for these parts.
  /// These are the people, not yet smoothed. The leading lane finds them, unless they are known beforehand.
  std::optional<std::vector<Detection>> found{};
  std::optional<PartCrops> part_crops{};       // The leading lane found the hands and faces in these crops.
  std::optional<std::vector<Circle>> faces{};  // Privacy needs these faces around the people who were found.
};

/// Holds what a set of lanes remembers from frame to frame.
struct TrackerState {
  IdTracker tracker;
  SegmentId segment;
  cv::Size size{};
  PartCrops part_crops{};  // Hands and faces are expected in these crops in the next frame.
};

/// Holds what one lane remembers from frame to frame.
struct LaneState {
  std::shared_ptr<Lane> lane;
  SideSwapFilter sides;
  YawFilter yaws;
  OneEuroFilter filter;
  SegmentId segment;
};

/// Takes a frame through one lane. The first lane to get a context leads: it finds the people and their parts, and only
/// it touches `tracking`. The others follow, and infer the same people.
Result process_frame(FrameContext& context, LaneState& state, TrackerState& tracking, bool smooth,
                     DeviceLock& device_lock);

/// Gives a lane's result the poses that the same lane made of that frame before, through the same crops. What those
/// lack stays: the heatmaps, the network's own keypoints, and any further parts.
void restore_poses(Result& again, const Result& before);

}  // namespace posescope
