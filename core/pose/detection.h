#pragma once

#include "pose/heatmaps.h"
#include "pose/pose.h"

namespace posescope {

/// A detection is a pose together with what the network saw and gave. A pose that was read from a result file has
/// none of that, so its crops and heatmaps are empty.
struct Detection : Pose {
  Crop crop;                    // The network saw this part of the frame.
  Crop next_crop;               // The person is expected here in the next frame.
  std::string crop_convention;  // This names the models that those two crops suit.
  Heatmaps heatmaps;            // These are empty if the model gives none.
  std::optional<Box> user_box;  // This is set if the crop was made from a box that the user gave.

  /// The network's own keypoints are kept here once a filter has changed `keypoints`.
  std::vector<Keypoint> unsmoothed;

  const std::vector<Keypoint>& measured() const { return unsmoothed.empty() ? keypoints : unsmoothed; }
};

/// Points to one person at one time.
struct TimedPose {
  Detection* person;
  double time;
  cv::Size frame;
};

/// Finds the same person among the detections that another lane made in the same frame. Returns null if it lacks them.
const Detection* find_same_person(const std::vector<Detection>& people, const Detection& person);

/// Returns only the joints, with left and right exchanged.
Detection with_sides_exchanged(const Detection& person);

/// Returns how far apart two poses have each joint that the first sees and both have, in the frame's pixels.
std::vector<float> joint_distances(const Detection& a, const Detection& b);

}  // namespace posescope
