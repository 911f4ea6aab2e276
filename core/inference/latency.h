#pragma once

#include "inference/lane.h"

namespace posescope {

/// All three are zero if there are no samples.
struct Percentiles {
  double p50 = 0, p95 = 0, p99 = 0;
};

/// Interpolates between samples, as NumPy does.
Percentiles percentiles(std::vector<double> samples);

struct StepTime {
  StepInfo step;
  double ms;
};

/// Returns the median time of each step over some runs on the runner's present input.
std::vector<StepTime> time_steps(Runner& runner, int runs, DeviceLock& device_lock);

}  // namespace posescope
