#pragma once

#include <map>
#include <span>

#include "kinematics/angles.h"

// How people's angles go over a clip.
namespace posescope {

/// One person in one frame.
struct AngleSample {
  int id;
  Angles degrees{};
  int64_t frame = 0;
  double time = 0;
};

/// Each id's samples, in order.
using Motion = std::map<int, std::vector<AngleSample>>;

/// Returns the id that is in the most frames, if there is anybody.
std::optional<int> seen_longest(const Motion& motion);

/// Those from `start` on, and before `end`.
std::span<const AngleSample> samples_between(std::span<const AngleSample> samples, double start, double end);

struct Extent {
  float least = INFINITY, most = -INFINITY;

  bool empty() const { return least > most; }
  void add(float value) {
    least = std::fmin(least, value);
    most = std::fmax(most, value);
  }
};

/// A joint leaves its rest, and comes back.
struct Repetition {
  AngleSample start, turn, end;
  bool finished = true;  // or else the clip ends, or the person is lost, before they are back
};

struct RangeOfMotion {
  std::array<Extent, angle_count> extents;
  size_t counted = knees;  // the angle that the repetitions are those of
  std::vector<Repetition> repetitions;
};

RangeOfMotion range_of_motion(std::span<const AngleSample> samples);

}  // namespace posescope
