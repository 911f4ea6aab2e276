#include "kinematics/motion.h"

#include <algorithm>

namespace posescope {
namespace {

/// Adds up how far the angles are from their usual values, over all frames.
double activity_of(std::span<const Sample> samples) {
  constexpr float jitter = 10;  // Someone who stands still stays within this many degrees.
  double activity = 0;
  for (size_t angle = 0; angle < angle_count; ++angle) {
    std::vector<float> degrees;
    for (const Sample& sample : samples) {
      if (!std::isnan(sample.degrees[angle])) degrees.push_back(sample.degrees[angle]);
    }
    const float usual = quantile(degrees, 0.5);
    for (const float value : degrees) activity += std::max(0.0F, std::abs(value - usual) - jitter);
  }
  return activity;
}

}  // namespace

void Sample::measure(const Pose& person) {
  body = std::make_shared<Pose>(
      Pose{.keypoints = person.keypoints, .skeleton = person.skeleton, .yaw = person.yaw, .measures = person.measures});
  degrees = angles_of(person);
  yaw = view_of(person).yaw;
  trunk = trunk_length(person);
}

std::optional<int> main_mover(const Motion& motion) {
  std::optional<int> best;
  double most = 0;
  for (const auto& [id, samples] : motion) {
    const double weight = activity_of(samples) + static_cast<double>(samples.size());
    if (weight > most) best = id;
    most = std::max(most, weight);
  }
  return best;
}

Motion motion_within(const Motion& motion, Period period) {
  Motion part;
  for (const auto& [id, all] : motion) {
    if (const auto samples = samples_within(all, period); !samples.empty()) part[id] = {samples.begin(), samples.end()};
  }
  return part;
}

int64_t count_placed(std::span<const Sample> samples) {
  int64_t count = 0;
  for (const Sample& sample : samples) count += std::ranges::count(sample.body->keypoints, true, &Keypoint::placed);
  return count;
}

float quantile(std::vector<float> values, double share) {
  if (values.empty()) return NAN;
  const auto place = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, place);
  return *place;
}

}  // namespace posescope
