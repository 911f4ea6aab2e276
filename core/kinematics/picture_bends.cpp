#include "kinematics/bends.h"

namespace posescope {
namespace {

/// Returns the degrees by which `to` is turned from `from`, anticlockwise in the picture. That is forwards for a limb
/// that hangs from someone who faces right.
float turn(Point from, Point to) {
  if (from == Point() || to == Point()) return NAN;
  return static_cast<float>(std::atan2(to.cross(from), from.ddot(to)) * degrees_per_radian);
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

Bend bend_of(float turned, int direction) {
  const double radians = turned / degrees_per_radian;
  return {direction == 0 ? std::abs(turned) : static_cast<float>(direction) * turned,
          {std::cos(radians), std::sin(radians), 0}};
}

/// Returns a joint's bend from straight, or from hanging for a shoulder.
Bend bend_at(size_t angle, const Corner& corner, const View& view) {
  const size_t pair = pair_of(angle);
  const Point upper = corner.joint - corner.from;
  Bend bend =
      bend_of(turn(pair == shoulders ? -upper : upper, corner.to - corner.joint), bending_direction(angle, view));
  if (pair == shoulders) {
    if (bend.degrees < -100) bend.degrees += 360;  // The arm has gone over the head.
    return bend;
  }
  bend.most_extension = 25;
  if (pair == hips) bend.most_extension = view.kind() == View::Kind::side ? 100 : 45;
  if (bend.degrees < -bend.most_extension) bend.degrees = -bend.degrees;
  return bend;
}

/// From the front, a lean to the person's own right is positive.
Bend lean_of(const Pose& person, const View& view) {
  const int direction = view.kind() == View::Kind::frontal ? -view.leftward : view.forward;
  Bend lean = bend_of(turn(Torso(person).spine(), {0, -1}), direction);
  if (lean.degrees < -135) lean.degrees += 360;  // A handstand stays in one piece.
  return lean;
}

}  // namespace

Bends bends_in_picture(const Pose& person, float confidence) {
  View view = view_of(person);
  if (person.yaw) view.yaw = static_cast<float>(*person.yaw);
  Bends bends;
  for (size_t angle = 0; angle < trunk_lean; ++angle) {
    if (const auto corner = corner_of(person, angle, confidence)) bends[angle] = bend_at(angle, *corner, view);
  }
  bends[trunk_lean] = lean_of(person, view);
  return bends;
}

}  // namespace posescope
