#pragma once

#include "kinematics/motion.h"

namespace posescope {

/// Says whose repetitions count: one of the places in `Angles`, or one of these.
enum Counting : size_t { count_none = angle_count, count_the_best };

/// Takes an angle's name, "none" or "auto", and fails on anything else.
size_t counting_named(std::string_view name);
std::string counting_name(size_t counting);

/// In a repetition, a joint leaves its rest and comes back.
struct Repetition {
  Sample start, effort, end;
  float extreme;         // This is the angle furthest from rest.
  bool finished = true;  // This is false if the clip, the range or a gap cuts off either end.
};

struct Repetitions {
  size_t angle = knees;
  std::vector<Repetition> all{};
};

Repetitions repetitions_of(std::span<const Sample> samples, size_t counting = count_the_best);

}  // namespace posescope
