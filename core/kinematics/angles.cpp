#include "kinematics/angles.h"

#include <numbers>

namespace posescope {
namespace {

struct Limbs {
  Pair joint, from, to;
};
constexpr std::array<Limbs, trunk_lean / 2> limbs{{{Pair::elbows, Pair::shoulders, Pair::wrists},
                                                   {Pair::shoulders, Pair::hips, Pair::elbows},
                                                   {Pair::hips, Pair::shoulders, Pair::knees},
                                                   {Pair::knees, Pair::hips, Pair::ankles},
                                                   {Pair::ankles, Pair::knees, Pair::big_toes}}};

/// Returns the degrees by which `to` is turned from `from`, anticlockwise in the picture. That is forwards for a limb
/// that hangs from someone who faces right.
float turn(Point from, Point to) {
  if (from == Point() || to == Point()) return NAN;
  return static_cast<float>(std::atan2(to.cross(from), from.ddot(to)) * 180 / std::numbers::pi);
}

/// Returns which way across the trunk a joint bends, or 0 if this view shows both ways alike.
int bending_direction(size_t angle, const View& view) {
  const size_t pair = pair_of(angle);
  if (view.kind() == View::Kind::side) return pair == knees ? -view.forward : view.forward;
  const int outward = side_of(angle) == Side::left ? view.leftward : -view.leftward;
  if (view.kind() == View::Kind::frontal) return pair == shoulders || pair == hips ? outward : 0;
  if (pair == hips && view.yaw >= View::hips_forward_from) return view.forward;
  // A limb that goes back in this view may as well be going out to the side.
  return (pair == shoulders || pair == hips) && outward == view.forward ? outward : 0;
}

/// Returns a joint's bend from straight, or from hanging for a shoulder.
float bend_of(size_t angle, const Corner& corner, const View& view) {
  const size_t pair = pair_of(angle);
  const Point upper = corner.joint - corner.from;
  const float turned = turn(pair == shoulders ? -upper : upper, corner.to - corner.joint);
  const int direction = bending_direction(angle, view);
  if (direction == 0) return std::abs(turned);
  const float bend = static_cast<float>(direction) * turned;
  if (pair == shoulders) return bend < -100 ? bend + 360 : bend;  // The arm has gone over the head.
  // No joint goes further back than this. It is an ordinary bend, of a limb that is turned about its own length.
  float most_extension = 25;
  if (pair == hips) most_extension = view.kind() == View::Kind::side ? 100 : 45;
  return bend < -most_extension ? -bend : bend;
}

/// From the front, a lean to the person's own right is positive.
float lean_of(const Pose& person, const View& view) {
  const float turned = turn(Torso(person).spine(), {0, -1});
  const int direction = view.kind() == View::Kind::frontal ? -view.leftward : view.forward;
  const float lean = direction == 0 ? std::abs(turned) : static_cast<float>(direction) * turned;
  return lean < -135 ? lean + 360 : lean;  // A handstand stays in one piece.
}

}  // namespace

Joint vertex_of(size_t angle) { return joint_of(limbs.at(angle / 2).joint, side_of(angle)); }

std::optional<Corner> corner_of(const Pose& person, size_t angle, float confidence) {
  const Limbs& pairs = limbs.at(angle / 2);
  const auto place = [&](Pair pair) { return person.seen(joint_of(pair, side_of(angle)), confidence); };
  std::optional<Point> joint = place(pairs.joint), from = place(pairs.from), to = place(pairs.to);
  if (!from && pair_of(angle) == shoulders) from = likely_hip(person, side_of(angle));
  if (!joint || !from || !to) return std::nullopt;
  return Corner{*joint, *from, *to};
}

Angles angles_of(const Pose& person, float confidence) {
  View view = view_of(person);
  if (person.yaw) view.yaw = static_cast<float>(*person.yaw);
  Angles all{};
  for (size_t angle = 0; angle < trunk_lean; ++angle) {
    const std::optional<Corner> corner = corner_of(person, angle, confidence);
    const float bend = corner ? bend_of(angle, *corner, view) : NAN;
    all[angle] = pair_of(angle) == shoulders ? bend : 180 - bend;
  }
  all[trunk_lean] = lean_of(person, view);
  for (float& degrees : all) degrees = std::round(degrees * 10) / 10 + 0.0F;  // Adding zero drops the sign of -0.
  return all;
}

float as_flexion(size_t angle, float degrees) {
  const size_t pair = pair_of(angle);
  return pair == elbows || pair == hips || pair == knees ? 180 - degrees : degrees;
}

std::string angle_name(size_t angle) { return angle == trunk_lean ? "trunk_lean" : name_of(vertex_of(angle)); }

}  // namespace posescope
