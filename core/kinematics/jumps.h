#pragma once

#include "kinematics/motion.h"

namespace posescope {

/// In a jump, both feet are off the ground. Its times fall between frames.
struct Jump {
  double takeoff, landing;

  double flight() const { return landing - takeoff; }
  /// Returns the metres by which a body rises in a free flight of that time, if it lands as it took off.
  double height() const;
};

std::vector<Jump> jumps_of(std::span<const Sample> samples);

}  // namespace posescope
