#include "kinematics/bends.h"

namespace posescope {
namespace {

/// Rises smoothly from 0 to 1 between two values, so that no choice between two ways of measuring makes a step.
double ramp(double value, double from, double to) {
  const double share = std::clamp((value - from) / (to - from), 0.0, 1.0);
  return share * share * (3 - 2 * share);
}

/// Returns the degrees by which a line points out of the plane that is square to the line of sight.
double out_of_plane(const cv::Vec3d& line, const cv::Vec3d& sight) {
  return std::abs(90 - degrees_between(line, sight));
}

/// Returns how far an upper arm or a thigh is raised from the trunk. A limb hangs a little outwards, and the more
/// the body is turned, the more that part is a guess at depth. So it counts only once it is large.
Bend raising_of(const cv::Vec3d& limb, const Axes& axes, Side side, double yaw) {
  const double guessed = std::sin(yaw / degrees_per_radian);
  const cv::Vec3d outward = side == Side::left ? axes.left : -axes.left;
  const cv::Vec3d way = cv::normalize(cv::Vec3d(limb.dot(axes.down), limb.dot(axes.forward), limb.dot(outward)));
  const double sideways = std::abs(way[2]) * ramp(std::abs(way[2]), 0.1 + 0.3 * guessed, 0.3 + 0.45 * guessed);
  const double raised = std::atan2(std::hypot(way[1], sideways), way[0]) * degrees_per_radian;
  const bool is_behind = -way[1] > sideways;
  return {static_cast<float>(is_behind ? -raised : raised), way};
}

/// Returns the trunk's lean forwards from the picture's vertical.
Bend forward_lean_of(const Axes& axes) {
  const double lean = std::atan2(axes.forward[1], axes.down[1]);
  return {static_cast<float>(lean * degrees_per_radian), {std::cos(lean), std::sin(lean), 0}};
}

/// Moves a bend in space towards the picture's, whose share is from 0 to 1.
Bend blended(Bend bend, const Bend& in_picture, double share) {
  const auto size = [](float degrees) { return std::abs(unwrapped(degrees, 0)); };
  const float leading = share > 0.5 ? in_picture.degrees : bend.degrees;
  const float between = std::lerp(size(bend.degrees), size(in_picture.degrees), static_cast<float>(share));
  bend.degrees = unwrapped(std::copysign(between, unwrapped(leading, 0)), leading);
  return bend;
}

}  // namespace

Bends bends_in_space(const Body& body, Bends in_picture) {
  const Axes axes(body);
  const cv::Vec3d sight = body.middle_of(Pair::hips);
  const double yaw = out_of_plane(axes.left, sight);
  // From the side, the picture has a limb's angle, and a hidden limb's depth is the worst of guesses.
  const double side_on = ramp(yaw, 58, 70);
  Bends bends;
  for (size_t angle = 0; angle < trunk_lean; ++angle) {
    const Bend& seen = in_picture[angle];
    if (std::isnan(seen.degrees)) continue;
    const size_t pair = pair_of(angle);
    const Side side = side_of(angle);
    const Limbs limbs = limbs_of(angle);
    const cv::Vec3d upper = body.at(limbs.joint, side) - body.at(limbs.from, side),
                    lower = body.at(limbs.to, side) - body.at(limbs.joint, side);
    Bend bend = pair == shoulders || pair == hips ? raising_of(lower, axes, side, yaw)
                                                  : Bend{static_cast<float>(degrees_between(upper, lower)), seen.way};
    bend.most_extension = seen.most_extension;
    if (pair == shoulders && bend.degrees < -100) bend.degrees += 360;
    // An arm can point at a camera that stands beside the body.
    double end_on = 0;
    if (pair == shoulders) end_on = ramp(out_of_plane(lower, sight), 50, 70);
    if (pair == elbows) end_on = ramp(std::max(out_of_plane(upper, sight), out_of_plane(lower, sight)), 35, 55);
    bends[angle] = blended(bend, seen, side_on * (1 - end_on));
  }
  // From the front, a camera that looks down can't be told from a person who leans forwards, so the lean is sideways.
  if (const Bend& seen = in_picture[trunk_lean]; !std::isnan(seen.degrees)) {
    Bend lean = forward_lean_of(axes);
    lean.way = seen.way;
    bends[trunk_lean] = blended(lean, seen, std::max(side_on, 1 - ramp(yaw, 15, 30)));
  }
  return bends;
}

}  // namespace posescope
