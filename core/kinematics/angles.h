#pragma once

#include <optional>

#include "pose/pose.h"

namespace posescope {

/// Describes the angle at `joint`, between the limbs to `from` and `to`.
struct Angle {
  std::string joint, from, to;
};

/// Returns the angles of the elbows, shoulders, hips, knees and ankles, each left and then right.
const std::vector<Angle>& body_angles();

/// Measures an angle from 0 to 180, in the plane of the picture. Returns nothing if one of its three joints is not
/// seen.
std::optional<float> degrees(const Pose& person, const Angle& angle, float confidence);

/// These are places in `Angles`. Each right joint comes after its left one.
enum AnglePlace : size_t { elbows = 0, shoulders = 2, hips = 4, knees = 6, ankles = 8, trunk_lean = 10, angle_count };

/// These are the degrees of each of `body_angles`, and the trunk's lean from the picture's vertical. They are NaN where
/// the joints are not seen.
using Angles = std::array<float, angle_count>;

/// Measures all angles to a tenth of a degree, as every table, curve and summary has them.
Angles angles_of(const Pose& person);
std::string angle_name(size_t place);

}  // namespace posescope
