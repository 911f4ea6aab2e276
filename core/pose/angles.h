#pragma once

#include <optional>

#include "pose/person.h"

namespace posescope {

/// The angle at `joint`, between the limbs to `from` and `to`.
struct Angle {
  std::string joint, from, to;
};

/// Elbows, shoulders, hips and knees, left then right.
const std::vector<Angle>& body_angles();

/// From 0 to 180, in the plane of the picture. Nothing if one of the three joints is not seen.
std::optional<float> degrees(const Person& person, const Angle& angle, float confidence);

}  // namespace posescope
