#include "pose/agreement.h"

#include <opencv2/core.hpp>

#include "base/error.h"
#include "base/text.h"

namespace posescope {

std::vector<JointDifference> joint_differences(const Detection& a, const Detection& b) {
  // Scores that lie this close together are the same answer, though they fall on either side of the limit.
  constexpr float same_score = 0.1F;
  // So are places this close on either side of the picture's edge, beyond which a joint's score is 0.
  const float same_place = 0.02F * std::max(size_of(a), size_of(b));
  std::vector<JointDifference> differences;
  for (int joint = 0; joint < std::ssize(a.keypoints); ++joint) {
    const int twin = b.skeleton->twin_of(joint, *a.skeleton);
    if (twin < 0) continue;
    const Keypoint &one = a.measured()[joint], &two = b.measured()[twin];
    const auto [lower, higher] = std::minmax(one.score, two.score);
    if (higher < default_confidence) continue;
    const auto distance = static_cast<float>(cv::norm(one.at - two.at));
    const bool straddles_the_edge = lower == 0 && distance > 0 && distance <= same_place;
    differences.push_back({joint, one.score, two.score, std::nullopt});
    if (lower >= default_confidence || higher - lower <= same_score || straddles_the_edge)
      differences.back().distance = distance;
  }
  return differences;
}

Agreement agreement(const std::vector<Detection>& first, const std::vector<Detection>& other) {
  Agreement found;
  const auto weigh = [&](const Detection& person, double severity) {
    if (found.worst_id && severity <= found.severity) return;
    found.severity = std::fmin(severity, 1);
    found.worst_id = person.id;
  };
  double sum = 0, common_joints = 0;
  for (const Detection& a : first) {
    const Detection* b = find_same_person(other, a);
    if (b == nullptr) {
      ++found.missed_people;
      weigh(a, a.score);
      continue;
    }
    const std::vector<JointDifference> joints = joint_differences(a, *b);
    const double size = std::max({size_of(a), size_of(*b), 1.0F});
    double severity = 0;
    for (const JointDifference& joint : joints) {
      if (joint.distance) {
        sum += *joint.distance;
        ++common_joints;
        severity += *joint.distance / size;
      } else {
        ++found.lone_joints;
        severity += std::abs(joint.score_a - joint.score_b);
      }
    }
    found.sides_exchanged |=
        2 * cv::sum(joint_distances(a, with_sides_exchanged(*b)))[0] < cv::sum(joint_distances(a, *b))[0];
    if (!joints.empty()) weigh(a, severity / static_cast<double>(joints.size()));
  }
  for (const Detection& b : other) {
    if (find_same_person(first, b) != nullptr) continue;
    ++found.extra_people;
    weigh(b, b.score);
  }
  if (common_joints > 0) found.distance = sum / common_joints;
  return found;
}

std::string Agreement::text(bool brief) const {
  std::vector<std::string> parts;
  if (missed_people > 0) parts.push_back(fmt::format("{} missed", missed_people));
  if (extra_people > 0) parts.push_back(fmt::format("{} extra", extra_people));
  if (lone_joints > 0)
    parts.push_back(
        fmt::format("{} joint{}{}", lone_joints, lone_joints == 1 ? "" : "s", brief ? "" : " seen by only one"));
  if (sides_exchanged) parts.emplace_back(brief ? "sides exchanged" : "left and right exchanged");
  if (distance) parts.push_back(fmt::format("{:.2f} px", *distance));
  return join(parts, ", ");
}

}  // namespace posescope
