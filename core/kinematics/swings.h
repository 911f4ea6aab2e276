#pragma once

#include "kinematics/motion.h"

namespace posescope {

/// In a swing, one joint leaves its rest and comes back.
struct Swing {
  std::span<const Sample> samples;  // These run from the rest before to the rest after.
  const Sample* turn;               // The joint is furthest from rest here.
  const Sample* effort;             // This is the middle of the time that it spends about that far.
  float size;                       // This is in degrees.
  float straightness;  // This is 1 for a swing straight out and back, and less for one that jitters or strays.
  bool finished;       // This is false if the clip, the range or a gap cuts off either end.
};

/// Finds the swings of one angle, in order. They point into `samples`.
std::vector<Swing> swings_of(std::span<const Sample> samples, size_t angle);

}  // namespace posescope
