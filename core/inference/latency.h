#pragma once

#include "inference/lane.h"

namespace posescope {

/// All three are zero if there are no samples.
struct Percentiles {
  double p50 = 0, p95 = 0, p99 = 0;
};

/// Interpolates between samples, as NumPy does.
Percentiles percentiles(std::vector<double> samples);

/// Returns how many times as fast as the first a lane's mean frame is. It is exactly 1 if they differ by no more than
/// their noise, and nothing if there are too few frames to tell.
std::optional<double> speed_ratio(const std::vector<double>& first_ms, const std::vector<double>& ms);

/// Writes that ratio as "1.50×", "same" or "–".
std::string speed_up(const std::vector<double>& first_ms, const std::vector<double>& ms);

struct StepTime {
  StepInfo step;
  double ms;
};

/// Returns the median time of each step over some runs on the runner's present input.
std::vector<StepTime> time_steps(Runner& runner, int runs, DeviceLock& device_lock);

}  // namespace posescope
