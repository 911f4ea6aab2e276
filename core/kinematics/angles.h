#pragma once

#include "kinematics/view.h"

namespace posescope {

/// Returns the place of the left one of an angle's pair.
constexpr size_t pair_of(size_t angle) { return angle / 2 * 2; }

constexpr Side side_of(size_t angle) { return angle == pair_of(angle) ? Side::left : Side::right; }

/// An angle lies at `joint`, between the limbs that run from there to the other two.
struct Limbs {
  Pair joint, from, to;
};
Limbs limbs_of(size_t angle);

/// Returns the joint at which an angle lies. The trunk's lean has none.
Joint vertex_of(size_t angle);

/// These are the places of an angle's three joints.
struct Corner {
  Point joint, from, to;
};

/// Returns nothing if one of the joints is not seen. A shoulder can do without its hip.
std::optional<Corner> corner_of(const Pose& person, size_t angle, float confidence = default_confidence);

/// An angle is measured in the plane of the picture, or on a body in space.
enum class AngleKind { picture, space };
AngleKind angle_kind(const Pose& person);
inline const char* name_of(AngleKind kind) { return kind == AngleKind::space ? "space" : "picture"; }

auto& settled_angles(auto& measures, AngleKind kind) {
  return kind == AngleKind::space ? measures.in_space : measures.in_picture;
}

/// Adding zero drops the sign of -0.
inline float to_tenths(float degrees) { return std::round(degrees * 10) / 10 + 0.0F; }

/// Measures all angles of the pose's kind, to a tenth of a degree, as every table, curve and summary has them.
/// Extension runs on past 180°, or below 0° for a shoulder and the trunk.
Angles angles_of(const Pose& person, float confidence = default_confidence);

/// Returns an angle as clinical flexion, where straight is 0°. An ankle stays as it is, since no network marks the
/// sole.
float as_flexion(size_t angle, float degrees);

std::string angle_name(size_t angle);

}  // namespace posescope
