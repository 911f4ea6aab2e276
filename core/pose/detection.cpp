#include "pose/detection.h"

namespace posescope {

const Detection* find_same_person(const std::vector<Detection>& people, const Detection& person) {
  const auto found = std::ranges::find_if(people, [&](const Detection& other) { return other.id == person.id; });
  return found != people.end() ? &*found : nullptr;
}

Detection with_sides_exchanged(const Detection& person) {
  Detection exchanged{{.box = person.box, .skeleton = person.skeleton}};
  for (int joint = 0; joint < std::ssize(person.keypoints); ++joint)
    exchanged.keypoints.push_back(person.measured()[person.skeleton->opposite(joint)]);
  return exchanged;
}

std::optional<float> joint_distance(const Detection& a, const Detection& b, size_t joint) {
  const int other = a.skeleton == b.skeleton ? static_cast<int>(joint) : b.skeleton->find(a.skeleton->joints[joint]);
  if (other < 0 || a.measured()[joint].score < default_confidence) return std::nullopt;
  const auto distance = static_cast<float>(cv::norm(a.measured()[joint].at - b.measured()[other].at));
  return std::isnan(distance) ? INFINITY : distance;
}

std::vector<float> joint_distances(const Detection& a, const Detection& b) {
  std::vector<float> distances;
  for (size_t joint = 0; joint < a.keypoints.size(); ++joint) {
    if (const auto distance = joint_distance(a, b, joint)) distances.push_back(*distance);
  }
  return distances;
}

std::optional<double> mean_distance(const std::vector<Detection>& a, const std::vector<Detection>& b) {
  double sum = 0, joints = 0;
  for (const Detection& person : a) {
    const Detection* other = find_same_person(b, person);
    if (other == nullptr) continue;
    for (const float distance : joint_distances(person, *other)) {
      sum += distance;
      ++joints;
    }
  }
  return joints > 0 ? std::optional(sum / joints) : std::nullopt;
}

}  // namespace posescope
