#include "live/latency_log.h"

#include <algorithm>

namespace posescope {

void LatencyLog::add(const Sample& sample) {
  samples_.push_back(sample);
  while (samples_.size() > 2000 || (samples_.size() > 2 && sample.time - samples_.front().time > kept_seconds))
    samples_.pop_front();
}

std::vector<double> LatencyLog::frames(size_t most) const {
  std::vector<double> totals;
  for (size_t i = samples_.size() - std::min(most, samples_.size()); i < samples_.size(); ++i)
    totals.push_back(samples_[i].ms.total);
  return totals;
}

Percentiles LatencyLog::network() const {
  std::vector<double> passes;
  for (const Sample& sample : samples_) {
    if (sample.ms.passes > 0) passes.push_back(sample.ms.network / sample.ms.passes);
  }
  return percentiles(std::move(passes));
}

/// However slow the lane, the last two frames count as recent.
std::deque<LatencyLog::Sample>::const_iterator LatencyLog::first_recent() const {
  if (samples_.size() < 2) return samples_.begin();
  return std::find_if(samples_.begin(), samples_.end() - 2,
                      [now = samples_.back().time](const Sample& sample) { return now - sample.time <= 2; });
}

Timing LatencyLog::mean_frame() const {
  Timing mean;
  const auto first = first_recent();
  for (auto sample = first; sample != samples_.end(); ++sample) {
    for (const auto stage : {&Timing::search, &Timing::crop, &Timing::network, &Timing::decode, &Timing::hands,
                             &Timing::face, &Timing::total})
      mean.*stage += sample->ms.*stage / static_cast<double>(samples_.end() - first);
  }
  return mean;
}

double LatencyLog::frames_per_second() const {
  if (samples_.size() < 2) return 0;
  const auto first = first_recent();
  const double seconds = samples_.back().time - first->time;
  return seconds > 0 ? static_cast<double>(samples_.end() - first - 1) / seconds : 0;
}

}  // namespace posescope
