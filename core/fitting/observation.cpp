#include "fitting/observation.h"

#include "kinematics/signs.h"

namespace posescope {
namespace {

std::optional<Observation> observe(const TimedPose& timed) {
  const Pose& person = *timed.person;
  if (!has_limbs(*person.skeleton) || timed.frame.empty()) return std::nullopt;
  if (is_settled(person) && !person.measures.in_space) return std::nullopt;
  const Lens lens = Lens::usual(timed.frame);
  Observation seen{timed};
  for (int joint = 0; joint < fitted_joints; ++joint) {
    const cv::Vec3d ray = lens.ray(pixel_of(person, body_joints[joint]));
    const Keypoint* keypoint = person.joint(body_joints[joint]);
    const bool has_place = keypoint != nullptr && std::isfinite(ray[0] + ray[1] + keypoint->score);
    seen.rays.col(joint) << ray[0], ray[1], ray[2];
    seen.trust[joint] = has_place ? std::clamp(keypoint->score / (2.0 * default_confidence), 0.0, 1.0) : 0;
  }
  const auto trunk = seen.rays.leftCols<Torso::corners.size()>();
  seen.sight = trunk.rowwise().mean().normalized();
  constexpr double least_size = 1e-3;
  if (!((trunk.colwise() - trunk.col(0)).norm() > least_size)) return std::nullopt;
  for (int joint = 0; joint < fitted_joints; ++joint) {
    constexpr double widest = 0.2;  // This is the cosine of the widest angle at which one body is seen.
    auto ray = seen.rays.col(joint);
    const bool belongs = ray.normalized().dot(seen.sight) > widest;
    if (!belongs && joint < trunk.cols()) return std::nullopt;
    if (!belongs) seen.trust[joint] = 0;
    ray = belongs ? Eigen::Vector3d(ray / ray.dot(seen.sight)) : seen.sight;
  }
  return seen;
}

/// Fills in one joint's hints between those that were given. Returns whether any were.
bool spread_hints(std::span<Observation> all, int joint) {
  constexpr double lasting = 0.4;  // In so many seconds, a limb can have gone anywhere.
  std::vector<std::pair<double, double>> given;
  for (const Observation& seen : all) {
    const Keypoint* keypoint = seen.pose.person->joint(body_joints[joint]);
    if (keypoint != nullptr && std::isfinite(keypoint->hint)) given.emplace_back(seen.pose.time, keypoint->hint);
  }
  for (size_t next = 0; Observation & seen : all) {
    seen.hints[joint] = seen.hint_trust[joint] = 0;
    if (given.empty()) continue;
    const double time = seen.pose.time;
    while (next + 1 < given.size() && given[next].first < time) ++next;
    const auto [start, before] = given[next > 0 ? next - 1 : 0];
    const auto [end, after] = given[next];
    seen.hints[joint] =
        end > start ? std::lerp(before, after, std::clamp((time - start) / (end - start), 0.0, 1.0)) : after;
    const double away = std::min(std::abs(time - start), std::abs(end - time));
    seen.hint_trust[joint] = 1 / std::hypot(1, away / lasting);
  }
  return !given.empty();
}

}  // namespace

std::vector<Observation> observations_of(std::span<const TimedPose> track) {
  std::vector<Observation> all;
  for (const TimedPose& timed : track) {
    if (const std::optional<Observation> seen = observe(timed)) all.push_back(*seen);
  }
  const auto has_body = [](const Observation& seen) { return seen.pose.person->measures.in_space.has_value(); };
  bool can_be_fitted = std::ranges::any_of(all, has_body);
  for (int joint = 0; joint < fitted_joints; ++joint) can_be_fitted |= spread_hints(all, joint);
  return can_be_fitted ? all : std::vector<Observation>();
}

}  // namespace posescope
