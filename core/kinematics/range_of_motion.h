#pragma once

#include "kinematics/repetitions.h"

namespace posescope {

struct Extent {
  float least = INFINITY, most = -INFINITY;

  bool empty() const { return least > most; }
  void add(float value) {
    least = std::fmin(least, value);
    most = std::fmax(most, value);
  }
};

/// Holds what one person's angles did over some time.
struct RangeOfMotion {
  std::array<Extent, angle_count> extents;
  Angles out_of_plane{};  // Each angle's limbs are estimated to be this many degrees out of the picture's plane.
  Repetitions repetitions;

  /// Tells whether an angle is seen too obliquely to be trusted, or to be set against its twin.
  bool is_oblique(size_t angle) const { return !extents[angle].empty() && out_of_plane[angle] > 25; }
};

RangeOfMotion range_of_motion(std::span<const Sample> samples, size_t counting = count_the_best);

}  // namespace posescope
