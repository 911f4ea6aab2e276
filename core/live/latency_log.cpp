#include "live/latency_log.h"

#include <algorithm>

namespace posescope {

void LatencyLog::add(const Sample& sample) {
  samples_.push_back(sample);
  while (samples_.size() > 2000 || (samples_.size() > 2 && sample.time - samples_.front().time > kept_seconds))
    samples_.pop_front();
}

void LatencyLog::revise_last(Timing ms) {
  Timing& last = samples_.back().ms;
  ms.total += last.search - ms.search;
  ms.search = last.search;
  last = ms;
}

Percentiles LatencyLog::network() const {
  std::vector<double> passes;
  for (const Sample& sample : samples_) {
    if (sample.ms.passes > 0) passes.push_back(sample.network_pass());
  }
  return percentiles(std::move(passes));
}

Timing LatencyLog::mean_frame() const {
  Timing mean;
  for (const Sample& sample : samples_) {
    for (const auto stage : {&Timing::search, &Timing::crop, &Timing::network, &Timing::decode, &Timing::hands,
                             &Timing::face, &Timing::total})
      mean.*stage += sample.ms.*stage / static_cast<double>(samples_.size());
  }
  return mean;
}

double LatencyLog::frames_per_second() const {
  if (samples_.size() < 2) return 0;
  const double now = samples_.back().time;
  const auto first =
      std::find_if(samples_.begin(), samples_.end() - 2, [&](const Sample& sample) { return now - sample.time <= 2; });
  return now > first->time ? static_cast<double>(samples_.end() - first - 1) / (now - first->time) : 0;
}

}  // namespace posescope
