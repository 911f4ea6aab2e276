#include "kinematics/range_of_motion.h"

#include <numbers>

namespace posescope {
namespace {

/// Returns how far a limb turns out of the plane, from how much it shortens. Both are in lengths of the trunk.
float foreshortening(const std::vector<float>& lengths, float usual) {
  // Networks move a joint along its limb by about a tenth, and people differ by as much from the usual.
  constexpr float slack = 0.85F;
  const float full = std::max(quantile(lengths, 0.9), slack * usual);
  return std::acos(std::min(1.0F, quantile(lengths, 0.1) / (slack * full))) * 180 / std::numbers::pi_v<float>;
}

float estimate_out_of_plane(std::span<const Sample> samples, size_t angle) {
  constexpr size_t most_samples = 500;  // These are plenty for a quantile.
  const size_t pair = pair_of(angle);
  std::vector<float> turned, upper, lower;
  for (size_t i = 0; i < samples.size(); i += 1 + samples.size() / most_samples) {
    const Sample& sample = samples[i];
    if (std::isnan(sample.degrees[angle])) continue;
    // Knees and ankles bend forwards only. The other joints also move sideways, which a view from the front suits.
    turned.push_back(pair == knees || pair == ankles ? 90 - sample.yaw : std::min(sample.yaw, 90 - sample.yaw));
    if (angle == trunk_lean || sample.trunk == 0) continue;
    const Corner corner = corner_of(*sample.body, angle).value();
    upper.push_back(static_cast<float>(cv::norm(corner.from - corner.joint)) / sample.trunk);
    lower.push_back(static_cast<float>(cv::norm(corner.to - corner.joint)) / sample.trunk);
  }
  if (turned.empty()) return 0;
  float degrees = quantile(turned, 0.75);
  if (upper.empty()) return degrees;
  // These are the usual lengths of the two limbs at each pair of joints, in lengths of the trunk.
  constexpr std::array<std::array<float, 2>, 5> usual{
      {{0.56F, 0.48F}, {1, 0.56F}, {1, 0.78F}, {0.78F, 0.78F}, {0.78F, 0}}};
  degrees = std::max(degrees, foreshortening(upper, usual[angle / 2][0]));
  // A foot is too short for its length to say anything.
  if (pair != ankles) degrees = std::max(degrees, foreshortening(lower, usual[angle / 2][1]));
  return degrees;
}

}  // namespace

RangeOfMotion range_of_motion(std::span<const Sample> samples, size_t counting) {
  RangeOfMotion range{.repetitions = repetitions_of(samples, counting)};
  for (size_t angle = 0; angle < angle_count; ++angle) {
    for (const Sample& sample : samples) range.extents[angle].add(sample.degrees[angle]);
    range.out_of_plane[angle] = std::round(estimate_out_of_plane(samples, angle));
  }
  return range;
}

}  // namespace posescope
