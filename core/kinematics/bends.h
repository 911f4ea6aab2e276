#pragma once

#include <numbers>

#include "kinematics/angles.h"
#include "kinematics/body.h"

namespace posescope {

constexpr double degrees_per_radian = 180 / std::numbers::pi;

/// A bend is what one frame alone shows of an angle, as flexion.
struct Bend {
  float degrees = NAN;         // Its size is measured, and its sign is a guess.
  cv::Vec3d way{};             // The limb points this way, as seen from the one that it hangs on.
  float most_extension = 180;  // A bend that seems to go further back is an ordinary one, of a twisted limb.
};
using Bends = std::array<Bend, angle_count>;

Bends bends_of(const Pose& person, AngleKind kind, float confidence = default_confidence);

Bends bends_in_picture(const Pose& person, float confidence);

/// Takes the picture's bends with their final signs.
Bends bends_in_space(const Body& body, Bends in_picture);

/// Turns a bend into its angle, and an angle into its bend.
inline float angle_or_bend(size_t angle, float degrees) {
  return pair_of(angle) == shoulders || angle == trunk_lean ? degrees : 180 - degrees;
}

/// Returns the same direction, after as many whole turns as bring it nearest to `near`.
inline float unwrapped(float degrees, float near) { return near + std::remainder(degrees - near, 360.0F); }

inline double degrees_between(const cv::Vec3d& one, const cv::Vec3d& other) {
  return std::atan2(cv::norm(one.cross(other)), one.dot(other)) * degrees_per_radian;
}

}  // namespace posescope
