#include "kinematics/angles.h"

#include <numbers>

namespace posescope {
namespace {

std::optional<float> between(Point a, Point b) {
  if (a == Point() || b == Point()) return std::nullopt;
  return static_cast<float>(std::atan2(std::abs(a.cross(b)), a.ddot(b)) * 180 / std::numbers::pi);
}

/// Returns the direction from the hips to the shoulders, summed over the sides that are seen.
Point spine_of(const Pose& person) {
  Point spine;
  for (const std::string side : {"left_", "right_"}) {
    const Keypoint *hip = person.seen_joint(side + "hip"), *shoulder = person.seen_joint(side + "shoulder");
    if (hip != nullptr && shoulder != nullptr) spine += shoulder->at - hip->at;
  }
  return spine;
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

std::optional<float> degrees(const Pose& person, const Angle& angle, float confidence) {
  const Keypoint *joint = person.joint(angle.joint), *from = person.joint(angle.from), *to = person.landmark(angle.to);
  for (const Keypoint* k : {joint, from, to}) {
    if (k == nullptr || !(k->score >= confidence)) return std::nullopt;
  }
  return between(from->at - joint->at, to->at - joint->at);
}

Angles angles_of(const Pose& person) {
  const auto tenths = [](std::optional<float> value) { return value ? std::round(*value * 10) / 10 : NAN; };
  Angles all{};
  for (size_t place = 0; const Angle& angle : body_angles())
    all[place++] = tenths(degrees(person, angle, default_confidence));
  all[trunk_lean] = tenths(between(spine_of(person), {0, -1}));
  return all;
}

std::string angle_name(size_t place) { return place == trunk_lean ? "trunk_lean" : body_angles().at(place).joint; }

}  // namespace posescope
