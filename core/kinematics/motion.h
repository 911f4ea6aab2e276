#pragma once

#include <algorithm>
#include <map>
#include <span>

#include "frame/frame.h"
#include "kinematics/angles.h"

namespace posescope {

/// A sample is one person in one frame.
struct Sample {
  int id;
  Angles degrees{};
  int64_t frame = 0;
  double time = 0;
  std::shared_ptr<const Pose> body{};  // This has the joints, and none of the parts.
  float yaw = 90, trunk = 0;           // These are the view's yaw, and the trunk's length in pixels.
  cv::Size size{};        // The joints are in the pixels of a frame of this size, since a video's can change.
  bool repeated = false;  // The frame only repeats the one before, so it is no new measurement.

  /// Takes the joints of this pose, and all that follows from them.
  void measure(const Pose& person);
};

/// A motion holds each id's samples, in order.
using Motion = std::map<int, std::vector<Sample>>;

/// Returns the id of whoever moves their limbs the most, or is seen longest if all keep still.
std::optional<int> main_mover(const Motion& motion);

/// Returns the part of a series over time that lies in the period.
template <class Timed>
std::span<const Timed> within(std::span<const Timed> series, Period period) {
  const auto first = std::ranges::partition_point(series, [&](const Timed& one) { return !period.begun(one.time); });
  return {first, std::partition_point(first, series.end(), [&](const Timed& one) { return !period.over(one.time); })};
}
inline std::span<const Sample> samples_within(std::span<const Sample> samples, Period period) {
  return within(samples, period);
}

/// Leaves out those who are not in the period.
Motion motion_within(const Motion& motion, Period period);

/// Counts the joints that the user has placed, once for each frame.
int64_t count_placed(std::span<const Sample> samples);

/// Counts the items up to the first place where `breaks(item, next)` holds.
template <class Item, class Breaks>
size_t length_of_run(std::span<Item> items, const Breaks& breaks) {
  return std::min<size_t>(std::ranges::adjacent_find(items, breaks) - items.begin() + 1, items.size());
}

/// Returns the value that this share of them is under, or NaN if there are none.
float quantile(std::vector<float> values, double share);

}  // namespace posescope
