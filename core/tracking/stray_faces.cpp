#include "tracking/stray_faces.h"

#include <algorithm>

namespace posescope {
namespace {

Box trunk_of(const Pose& person) {
  std::vector<Keypoint> corners;
  for (const Joint corner : Torso::corners) {
    if (const Keypoint* joint = person.joint(corner)) corners.push_back({joint->at, 1});
  }
  return box_around(corners);
}

}  // namespace

bool StrayFaces::add(const Circle& head, double time) {
  const auto known = std::ranges::find_if(strays_, [&](const Stray& stray) { return same_head(stray.head, head); });
  if (known != strays_.end()) {
    known->head = head;
    return false;
  }
  strays_.push_back({head, time});
  return true;
}

void StrayFaces::prune(double time, const std::vector<Track>& people) {
  constexpr double seconds_between_looks = 0.3;
  const std::vector<Circle> owned = heads_of(people);
  std::erase_if(strays_, [&](const Stray& stray) {
    return std::abs(time - stray.since) > seconds_between_looks ||
           std::ranges::any_of(owned, [&](const Circle& head) { return same_head(head, stray.head); });
  });
}

std::vector<Circle> StrayFaces::with_heads_of(const std::vector<Track>& people) const {
  std::vector<Circle> heads = heads_of(people);
  for (const Stray& stray : strays_) {
    // What looks like a face on somebody's trunk is mostly a print or a fold, and hiding it would only harm their pose.
    const auto carries = [&](const Track& person) {
      return expanded(trunk_of(person), stray.head.radius / 2).contains(stray.head.centre);
    };
    if (std::ranges::none_of(people, carries)) heads.push_back(stray.head);
  }
  return heads;
}

}  // namespace posescope
