#pragma once

#include "kinematics/jumps.h"
#include "kinematics/rate.h"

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
  AngleKind kind = AngleKind::picture;
  int64_t frames = 0;
  double seconds = 0;
  std::array<int64_t, angle_count> frames_seen{};
  std::array<Extent, angle_count> extents{};
  Angles out_of_plane{};  // Each angle's limbs are estimated to be this many degrees out of the picture's plane.
  Repetitions repetitions{};
  std::optional<Rate> rate{};
  std::vector<Jump> jumps{};

  /// Returns the share of the frames in which an angle is seen.
  double seen(size_t angle) const;

  /// Returns an angle's least and greatest value. It is empty if the angle is seen too little to have a range.
  Extent range(size_t angle) const;

  /// Tells whether an angle is seen too obliquely to be trusted, or to be set against its twin.
  bool is_oblique(size_t angle) const;
};

RangeOfMotion range_of_motion(std::span<const Sample> samples, size_t counting = count_the_best);

}  // namespace posescope
