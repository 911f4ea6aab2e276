#pragma once

#include <optional>

#include "pose/pose.h"

namespace posescope {

/// Says from where the camera sees a person. Directions are across their own trunk, whichever way up that is: 1 is the
/// right of the picture for someone upright, -1 is its left, and 0 is unknown.
struct View {
  enum class Kind { frontal, oblique, side };

  /// At each of these yaws, some bends change their sign. From the second on, a hip bends forwards.
  static constexpr int oblique_from = 22, hips_forward_from = 45, side_from = 60;

  float yaw = 90;  // This is 0° from the front or the back, and 90° from the side.
  int forward = 0;
  int leftward = 0;

  Kind kind() const;
};

View view_of(const Pose& person);

/// Returns the middle of a pair of joints, or the one of them that is seen.
std::optional<Point> middle_of(const Pose& person, Pair pair);

/// Returns where a hip would be under the shoulders, for someone whose hips are out of the picture.
std::optional<Point> likely_hip(const Pose& person, Side side);

/// Returns the length of the trunk, also if the hips are out of the picture, or 0 if it can't be told.
float trunk_length(const Pose& person);

}  // namespace posescope
