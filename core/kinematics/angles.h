#pragma once

#include <optional>

#include "pose/pose.h"

namespace posescope {

/// The angle at `joint`, between the limbs to `from` and `to`.
struct Angle {
  std::string joint, from, to;
};

/// Elbows, shoulders, hips, knees and ankles, left then right.
const std::vector<Angle>& body_angles();

/// From 0 to 180, in the plane of the picture. Nothing if one of the three joints is not seen.
std::optional<float> degrees(const Pose& person, const Angle& angle, float confidence);

/// Places in `Angles`. Each right joint follows its left one.
enum AnglePlace : size_t { elbows = 0, shoulders = 2, hips = 4, knees = 6, ankles = 8, trunk_lean = 10, angle_count };

/// Those of `body_angles`, and the trunk's from the picture's vertical. NaN where the joints are not seen.
using Angles = std::array<float, angle_count>;

/// To a tenth of a degree, as every table, curve and summary has them.
Angles angles_of(const Pose& person);
std::string angle_name(size_t place);

}  // namespace posescope
