#include "kinematics/angles.h"

#include <numbers>

namespace posescope {
namespace {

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
  const int outward = angle == pair ? view.leftward : -view.leftward;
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
  const float turned = turn(spine_of(person), {0, -1});
  const int direction = view.kind() == View::Kind::frontal ? -view.leftward : view.forward;
  const float lean = direction == 0 ? std::abs(turned) : static_cast<float>(direction) * turned;
  return lean < -135 ? lean + 360 : lean;  // A handstand stays in one piece.
}

}  // namespace

const std::vector<Angle>& body_angles() {
  static const std::vector<Angle> angles = [] {
    std::vector<Angle> all;
    for (const Angle& angle : {Angle{"elbow", "shoulder", "wrist"},
                               {"shoulder", "hip", "elbow"},
                               {"hip", "shoulder", "knee"},
                               {"knee", "hip", "ankle"},
                               {"ankle", "knee", "big_toe"}}) {
      for (const char* side : {"left_", "right_"})
        all.push_back({side + angle.joint, side + angle.from, side + angle.to});
    }
    return all;
  }();
  return angles;
}

std::optional<Corner> corner_of(const Pose& person, size_t angle, float confidence) {
  const auto place = [&](const std::string& name) {
    const Keypoint* k = person.landmark(name);
    return k != nullptr && k->score >= confidence ? std::optional(k->at) : std::nullopt;
  };
  const Angle& names = body_angles().at(angle);
  std::optional<Point> joint = place(names.joint), from = place(names.from), to = place(names.to);
  if (!from && pair_of(angle) == shoulders) from = likely_hip(person, angle == shoulders ? "left_" : "right_");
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

std::string angle_name(size_t angle) { return angle == trunk_lean ? "trunk_lean" : body_angles().at(angle).joint; }

}  // namespace posescope
