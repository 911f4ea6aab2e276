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

double RangeOfMotion::seen(size_t angle) const {
  return static_cast<double>(frames_seen[angle]) / static_cast<double>(std::max<int64_t>(frames, 1));
}

Extent RangeOfMotion::range(size_t angle) const {
  constexpr double enough_share = 1 / 3.0, enough_seconds = 10;
  return seen(angle) >= enough_share || seen(angle) * seconds >= enough_seconds ? extents[angle] : Extent();
}

bool RangeOfMotion::is_oblique(size_t angle) const {
  // A fit recovers the legs and the trunk until they point at the camera. Arms and feet can point anywhere, so it has
  // only the network's word for those.
  const size_t pair = pair_of(angle);
  const bool is_pinned = kind == AngleKind::space && (pair == hips || pair == knees || pair == trunk_lean);
  return !extents[angle].empty() && out_of_plane[angle] > (is_pinned ? 70.0F : 25.0F);
}

RangeOfMotion range_of_motion(std::span<const Sample> samples, size_t counting) {
  if (samples.empty()) return {};
  const auto is_in_space = [](const Sample& sample) { return angle_kind(*sample.body) == AngleKind::space; };
  RangeOfMotion range{.frames = std::ssize(samples),
                      .seconds = samples.back().time - samples.front().time,
                      .repetitions = repetitions_of(samples, counting),
                      .jumps = jumps_of(samples)};
  if (2 * std::ranges::count_if(samples, is_in_space) > range.frames) range.kind = AngleKind::space;
  range.rate = rate_of(samples, range.repetitions);
  // A runner is off the ground in every step.
  if (const std::optional<Rate> rate = range.rate; rate && rate->of_steps)
    std::erase_if(range.jumps, [&](const Jump& jump) { return jump.flight() < std::min(0.4, 60 / rate->per_minute); });
  for (size_t angle = 0; angle < angle_count; ++angle) {
    for (const Sample& sample : samples) {
      range.extents[angle].add(sample.degrees[angle]);
      if (!std::isnan(sample.degrees[angle])) ++range.frames_seen[angle];
    }
    range.out_of_plane[angle] = std::round(estimate_out_of_plane(samples, angle));
  }
  return range;
}

}  // namespace posescope
