#include "inference/latency.h"

#include <algorithm>

namespace posescope {

Percentiles percentiles(std::vector<double> samples) {
  if (samples.empty()) return {};
  std::ranges::sort(samples);
  const auto at = [&](double share) {
    const double place = share * static_cast<double>(samples.size() - 1);
    const auto below = static_cast<size_t>(place);
    return std::lerp(samples[below], samples[std::min(below + 1, samples.size() - 1)],
                     place - static_cast<double>(below));
  };
  return {at(0.5), at(0.95), at(0.99)};
}

std::optional<double> speed_ratio(const std::vector<double>& first_ms, const std::vector<double>& ms) {
  constexpr size_t least_frames = 5;
  constexpr double drift =
      0.05;  // Equal work differs by this share from heat and neighbours, however long it is timed.
  if (std::min(first_ms.size(), ms.size()) < least_frames) return std::nullopt;
  cv::Scalar first, own, first_spread, own_spread;
  cv::meanStdDev(first_ms, first, first_spread);
  cv::meanStdDev(ms, own, own_spread);
  const double standard_error =
      std::hypot(first_spread[0] / std::sqrt(first_ms.size()), own_spread[0] / std::sqrt(ms.size()));
  if (std::abs(first[0] - own[0]) <= std::max(2 * standard_error, drift * std::min(first[0], own[0]))) return 1;
  return first[0] / own[0];
}

std::string speed_up(const std::vector<double>& first_ms, const std::vector<double>& ms) {
  const std::optional<double> ratio = speed_ratio(first_ms, ms);
  if (!ratio) return "–";
  return *ratio == 1 ? "same" : fmt::format("{:.2f}×", *ratio);
}

std::vector<StepTime> time_steps(Runner& runner, int runs, DeviceLock& device_lock) {
  std::vector<StepTime> steps;
  std::vector<std::vector<double>> samples;
  for (int run = 0; run < runs; ++run) {
    size_t index = 0;
    double last = device_lock.own_time();
    runner.run([&](const StepInfo& step) {
      if (!step.finished) return device_lock.yield();
      const double ms = 1e3 * (device_lock.own_time() - last);
      if (run == 0) {
        steps.push_back({step, 0});
        samples.emplace_back();
      }
      samples[index++].push_back(ms);
      device_lock.yield();
      last = device_lock.own_time();
    });
  }
  for (size_t i = 0; i < steps.size(); ++i) steps[i].ms = percentiles(samples[i]).p50;
  return steps;
}

}  // namespace posescope
