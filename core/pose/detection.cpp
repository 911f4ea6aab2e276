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

Agreement agreement(const std::vector<Detection>& first, const std::vector<Detection>& other) {
  // Scores that lie this close together are the same answer, though they fall on either side of the limit.
  constexpr float same_score = 0.1F;
  Agreement found{.extra_people = static_cast<int>(other.size())};
  double sum = 0, common_joints = 0;
  for (const Detection& a : first) {
    const Detection* b = find_same_person(other, a);
    if (b == nullptr) {
      ++found.missed_people;
      continue;
    }
    --found.extra_people;
    for (size_t joint = 0; joint < a.keypoints.size(); ++joint) {
      const int twin = b->skeleton->find(a.skeleton->joints[joint]);
      if (twin < 0) continue;
      const Keypoint &one = a.measured()[joint], &two = b->measured()[twin];
      const auto [lower, higher] = std::minmax(one.score, two.score);
      if (higher < default_confidence) continue;
      if (lower < default_confidence && higher - lower > same_score) {
        ++found.lone_joints;
        continue;
      }
      sum += cv::norm(one.at - two.at);
      ++common_joints;
    }
  }
  if (common_joints > 0) found.distance = sum / common_joints;
  return found;
}

}  // namespace posescope
