#include "pose/angles.h"

#include <numbers>

namespace posescope {

const std::vector<Angle>& body_angles() {
  static const std::vector<Angle> angles = [] {
    std::vector<Angle> all;
    for (const Angle& angle : {Angle{"elbow", "shoulder", "wrist"},
                               {"shoulder", "hip", "elbow"},
                               {"hip", "shoulder", "knee"},
                               {"knee", "hip", "ankle"}}) {
      for (const char* side : {"left_", "right_"})
        all.push_back({side + angle.joint, side + angle.from, side + angle.to});
    }
    return all;
  }();
  return angles;
}

std::optional<float> degrees(const Person& person, const Angle& angle, float confidence) {
  const Keypoint *joint = person.joint(angle.joint), *from = person.joint(angle.from), *to = person.joint(angle.to);
  for (const Keypoint* k : {joint, from, to}) {
    if (k == nullptr || !(k->score >= confidence)) return std::nullopt;
  }
  const Point a = from->at - joint->at, b = to->at - joint->at;
  if (a == Point() || b == Point()) return std::nullopt;
  return static_cast<float>(std::atan2(std::abs(a.cross(b)), a.ddot(b)) * 180 / std::numbers::pi);
}

}  // namespace posescope
