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
  };

  void add(const Sample& sample);
  /// Gives the last frame the times of its repetition.
  void revise_last(const Timing& ms) { samples_.back().ms = ms; }
  void clear() { samples_.clear(); }
  const std::deque<Sample>& samples() const { return samples_; }

  /// Returns the times of the last whole frames, or of all that are kept.
  std::vector<double> frames(size_t most = SIZE_MAX) const;
  /// Returns the time of one pass of the pose network, which is the same work in every lane of a model.
  Percentiles network() const;

  // These cover only the last two seconds, so that they follow what is in view.
  Timing mean_frame() const;
  double frames_per_second() const;

  int64_t dropped = 0;

 private:
  std::deque<Sample>::const_iterator first_recent() const;

  std::deque<Sample> samples_;
};

}  // namespace posescope
