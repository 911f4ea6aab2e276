#pragma once

#include <deque>

#include "inference/latency.h"

namespace posescope {

/// Keeps a lane's times over its last seconds.
class LatencyLog {
 public:
  static constexpr double kept_seconds = 10;

  struct Sample {
    double time;
    Timing ms;

    double network_pass() const { return ms.network / ms.passes; }
  };

  void add(const Sample& sample);
  /// Gives the last frame the times of its repetition, except for the search, which is not repeated.
  void revise_last(Timing ms);
  const std::deque<Sample>& samples() const { return samples_; }

  /// Returns the time of one pass of the pose network, which is the same work in every lane of a model. The search is
  /// left out, since only the leader does it.
  Percentiles network() const;
  Timing mean_frame() const;
  double frames_per_second() const;

  int64_t dropped = 0;

 private:
  std::deque<Sample> samples_;
};

}  // namespace posescope
