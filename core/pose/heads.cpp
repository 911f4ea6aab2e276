#include "pose/heads.h"

#include <algorithm>

namespace posescope {

bool owns_face(const Pose& person, const Box& face) {
  const Keypoint* nose = person.joint("nose");
  if (nose == nullptr) return person.box.contains(centre_of(face));
  const auto within = [&](const Keypoint* joint, float faces) {
    return joint == nullptr || cv::norm(joint->at - centre_of(face)) < faces * face.width;
  };
  return within(nose, 0.6F) && within(person.seen_joint("left_ear"), 1.1F) &&
         within(person.seen_joint("right_ear"), 1.1F) && within(person.seen_joint("left_shoulder"), 3) &&
         within(person.seen_joint("right_shoulder"), 3);
}

std::vector<Circle> neighbours_in(const Crop& crop, const Circle& own, const std::vector<Circle>& heads) {
  constexpr float with_hair = 1.2F;
  std::vector<Circle> neighbours;
  for (const Circle& head : heads) {
    const auto room = static_cast<float>(cv::norm(head.centre - own.centre)) - own.radius;
    const float radius = std::min(with_hair * head.radius, room);
    const Point offset = rotated(head.centre - crop.centre, -crop.angle);
    if (radius > 0 && std::abs(offset.x) < crop.size.width / 2 + radius &&
        std::abs(offset.y) < crop.size.height / 2 + radius)
      neighbours.push_back({head.centre, radius});
  }
  return neighbours;
}

}  // namespace posescope
