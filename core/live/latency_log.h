#pragma once

#include <deque>

#include "inference/latency.h"

namespace posescope {

/// Returns the times with this search in place of their own. A lane that follows needs the leader's search as much as
/// the leader does, and would look faster without it.
Timing with_search(Timing ms, double search);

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
  void clear() { samples_.clear(); }
  const std::deque<Sample>& samples() const { return samples_; }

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
