#include "pose/heads.h"

#include <algorithm>

namespace posescope {
namespace {

Box trunk_of(const Person& person) {
  std::vector<Keypoint> corners;
  for (const char* name : {"left_shoulder", "right_shoulder", "left_hip", "right_hip"}) {
    if (const Keypoint* joint = person.joint(name)) corners.push_back({joint->at, 1});
  }
  return box_around(corners);
}

}  // namespace

std::vector<Circle> heads_of(const std::vector<Person>& people) {
  std::vector<Circle> heads;
  std::ranges::transform(people, std::back_inserter(heads), head_of);
  return heads;
}

bool owns_face(const Person& person, const Box& face) {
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
    const Point offset = turned(head.centre - crop.centre, -crop.angle);
    if (radius > 0 && std::abs(offset.x) < crop.size.width / 2 + radius &&
        std::abs(offset.y) < crop.size.height / 2 + radius)
      neighbours.push_back({head.centre, radius});
  }
  return neighbours;
}

bool StrayFaces::add(const Circle& head, double time) {
  const auto known = std::ranges::find_if(strays_, [&](const Stray& stray) { return same_head(stray.head, head); });
  if (known != strays_.end()) {
    known->head = head;
    return false;
  }
  strays_.push_back({head, time});
  return true;
}

void StrayFaces::prune(double time, const std::vector<Person>& people) {
  constexpr double seconds_between_looks = 0.3;
  const std::vector<Circle> owned = heads_of(people);
  std::erase_if(strays_, [&](const Stray& stray) {
    return std::abs(time - stray.since) > seconds_between_looks ||
           std::ranges::any_of(owned, [&](const Circle& head) { return same_head(head, stray.head); });
  });
}

std::vector<Circle> StrayFaces::with_heads_of(const std::vector<Person>& people) const {
  std::vector<Circle> heads = heads_of(people);
  for (const Stray& stray : strays_) {
    // What looks like a face on somebody's trunk is mostly a print or a fold, and hiding it would only harm their pose.
    const auto carries = [&](const Person& person) {
      return grown(trunk_of(person), stray.head.radius / 2).contains(stray.head.centre);
    };
    if (std::ranges::none_of(people, carries)) heads.push_back(stray.head);
  }
  return heads;
}

}  // namespace posescope
