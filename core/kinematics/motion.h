#pragma once

#include <map>
#include <span>

#include "kinematics/angles.h"

// This file takes people's angles over a clip, and finds their range of motion and their repetitions.
namespace posescope {

/// A sample holds the angles of one person in one frame.
struct AngleSample {
  int id;
  Angles degrees{};
  int64_t frame = 0;
  double time = 0;
};

/// A motion holds each id's samples, in order.
using Motion = std::map<int, std::vector<AngleSample>>;

/// Returns the id that is in the most frames, if there is anybody.
std::optional<int> seen_longest(const Motion& motion);

/// Returns the samples from `start` on, and before `end`.
std::span<const AngleSample> samples_between(std::span<const AngleSample> samples, double start, double end);

struct Extent {
  float least = INFINITY, most = -INFINITY;

  bool empty() const { return least > most; }
  void add(float value) {
    least = std::fmin(least, value);
    most = std::fmax(most, value);
  }
};

/// In a repetition, a joint leaves its rest and comes back.
struct Repetition {
  AngleSample start, turn, end;
  bool finished = true;  // This is false if the clip ends, or the person is lost, before they are back.
};

struct RangeOfMotion {
  std::array<Extent, angle_count> extents;
  size_t counted = knees;  // The repetitions are those of this angle.
  std::vector<Repetition> repetitions;
};

RangeOfMotion range_of_motion(std::span<const AngleSample> samples);

}  // namespace posescope
