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

std::vector<Circle> silhouette_of(const Pose& person) {
  std::vector<Circle> circles{head_of(person)};
  const auto cover = [&](std::optional<Point> from, std::optional<Point> to, float breadth) {
    if (!from || !to) return;
    const float radius = breadth / 2 * static_cast<float>(cv::norm(*to - *from));
    for (const float along : {0.1F, 0.3F, 0.5F, 0.7F, 0.9F}) circles.push_back({*from + (*to - *from) * along, radius});
  };
  constexpr float trunk_breadth = 0.6F, leg_breadth = 0.35F;  // Each is a share of that part's length.
  const Torso torso(person);
  cover(torso.neck, torso.pelvis, trunk_breadth);
  for (const Side side : both_sides) {
    const std::optional<Point> knee = person.seen(joint_of(Pair::knees, side));
    cover(person.seen(joint_of(Pair::hips, side)), knee, leg_breadth);
    cover(knee, person.seen(joint_of(Pair::ankles, side)), leg_breadth);
  }
  return circles;
}

}  // namespace posescope
