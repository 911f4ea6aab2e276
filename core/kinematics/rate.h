#pragma once

#include "kinematics/repetitions.h"

namespace posescope {

struct Rate {
  double per_minute;
  bool of_steps;  // The legs take turns, so each repetition is two steps, and this is the cadence.

  const char* unit() const { return of_steps ? "steps" : "repetitions"; }
};

/// Returns nothing for fewer than two repetitions. Pauses between sets don't count.
std::optional<Rate> rate_of(std::span<const Sample> samples, const Repetitions& repetitions);

}  // namespace posescope
