#include "pose/detection.h"

namespace posescope {

const Detection* find_same_person(const std::vector<Detection>& people, const Detection& person) {
  const auto found = std::ranges::find_if(people, [&](const Detection& other) { return other.id == person.id; });
  return found != people.end() ? &*found : nullptr;
}

Detection with_sides_exchanged(const Detection& person) {
  Detection exchanged{{.box = person.box, .keypoints = person.measured(), .skeleton = person.skeleton}};
  exchange_sides(exchanged);
  return exchanged;
}

std::vector<float> joint_distances(const Detection& a, const Detection& b) {
  std::vector<float> distances;
  for (int joint = 0; joint < std::ssize(a.keypoints); ++joint) {
    const int twin = b.skeleton->twin_of(joint, *a.skeleton);
    if (twin < 0 || a.measured()[joint].score < default_confidence) continue;
    const auto distance = static_cast<float>(cv::norm(a.measured()[joint].at - b.measured()[twin].at));
    distances.push_back(std::isnan(distance) ? INFINITY : distance);
  }
  return distances;
}

}  // namespace posescope
