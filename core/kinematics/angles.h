#pragma once

#include "kinematics/view.h"

namespace posescope {

/// These are places in `Angles`. Each right joint comes after its left one.
enum AnglePlace : size_t { elbows = 0, shoulders = 2, hips = 4, knees = 6, ankles = 8, trunk_lean = 10, angle_count };

/// Returns the place of the left one of an angle's pair.
constexpr size_t pair_of(size_t angle) { return angle / 2 * 2; }

constexpr Side side_of(size_t angle) { return angle == pair_of(angle) ? Side::left : Side::right; }

/// Returns the joint at which an angle lies. The trunk's lean has none.
Joint vertex_of(size_t angle);

/// These are the places of an angle's three joints.
struct Corner {
  Point joint, from, to;
};

/// Returns nothing if one of the joints is not seen. A shoulder can do without its hip.
std::optional<Corner> corner_of(const Pose& person, size_t angle, float confidence = default_confidence);

/// These are the degrees of each joint's angle, and the trunk's lean from the picture's vertical. They are NaN where
/// the joints are not seen.
using Angles = std::array<float, angle_count>;

/// Measures all angles in the plane of the picture, to a tenth of a degree, as every table, curve and summary has them.
/// Extension runs on past 180°, or below 0° for a shoulder and the trunk.
Angles angles_of(const Pose& person, float confidence = default_confidence);

/// Returns an angle as clinical flexion, where straight is 0°. An ankle stays as it is, since no network marks the
/// sole.
float as_flexion(size_t angle, float degrees);

std::string angle_name(size_t angle);

}  // namespace posescope
