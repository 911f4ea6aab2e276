#include "pose/heads.h"

#include <algorithm>

namespace posescope {

bool owns_face(const Pose& person, const Box& face) {
  // A face's box is about as wide as the head, so these are a head's proportions with room for error.
  constexpr float faces_to_nose = 0.6F, faces_to_ear = 1.1F, faces_to_shoulder = 3;
  const Keypoint* nose = person.joint(Joint::nose);
  if (nose == nullptr) return person.box.contains(centre_of(face));
  const auto within = [&](std::optional<Point> place, float faces) {
    return !place || cv::norm(*place - centre_of(face)) < faces * face.width;
  };
  return within(nose->at, faces_to_nose) && std::ranges::all_of(both_sides, [&](Side side) {
           return within(person.seen(joint_of(Pair::ears, side)), faces_to_ear) &&
                  within(person.seen(joint_of(Pair::shoulders, side)), faces_to_shoulder);
         });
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
