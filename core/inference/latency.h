#pragma once

#include "inference/lane.h"

namespace posescope {

/// All three are zero if there are no samples.
struct Percentiles {
  double p50 = 0, p95 = 0, p99 = 0;
};

/// Interpolates between samples, as NumPy does.
Percentiles percentiles(std::vector<double> samples);

/// Sets the mean times of two lanes' whole frames against each other. Returns a text like "1.50×", or "same" if they
/// differ by no more than their noise, or "–" if there are too few frames to tell.
std::string speed_up(const std::vector<double>& first_ms, const std::vector<double>& ms);

struct StepTime {
  StepInfo step;
  double ms;
};

/// Returns the median time of each step over some runs on the runner's present input.
std::vector<StepTime> time_steps(Runner& runner, int runs, DeviceLock& device_lock);

}  // namespace posescope
