#include "pose/pose_nms.h"

#include <algorithm>

namespace posescope {
namespace {

/// Two readings of one joint lie within this share of the body's size, which is about a head.
constexpr float joint_reach = 0.15F;

/// Tells whether two poses are of one body: most joints that both see lie close together. Boxes alone would also merge
/// someone who stands in front of another.
bool same_body(const Detection& a, const Detection& b) {
  // The head sets a least reach, since it may be all that is seen.
  const float reach = std::max(joint_reach * std::sqrt(size_of(a) * size_of(b)), head_box(a).width / 2);
  const std::vector<float> distances = joint_distances(a, b);
  if (distances.empty()) return (a.box & b.box).area() > 0.5F * std::max(a.box.area(), b.box.area());
  return 2 * std::ranges::count_if(distances, [&](float distance) { return distance < reach; }) > std::ssize(distances);
}

/// Tells whether a pose is a better one's body read upside down: it is turned against that one, and lies along its
/// limbs.
bool is_upside_down_copy(const Detection& person, const Detection& better) {
  if (std::cos(person.crop.angle - better.crop.angle) >= 0 || person.score >= better.score) return false;
  const auto covered = [&](const Keypoint& k) {
    return std::ranges::any_of(better.keypoints, [&](const Keypoint& other) {
      return cv::norm(k.at - other.at) < joint_reach * size_of(better);
    });
  };
  return 5 * std::ranges::count_if(person.keypoints, covered) >= 4 * std::ssize(person.keypoints);
}

}  // namespace

bool duplicates(const Detection& person, const Detection& other) {
  if (same_body(person, other) || is_upside_down_copy(person, other)) return true;
  // A network that sees no face may read a body as facing either way.
  return same_body(with_sides_exchanged(person), other);
}

bool same_shoulders(const Pose& a, const Pose& b) {
  const float reach = std::min(head_of(a).radius, head_of(b).radius);
  const auto meet = [&](Joint of_a, Joint of_b) {
    const std::optional<Point> one = a.seen(of_a), other = b.seen(of_b);
    return one && other && cv::norm(*one - *other) < reach;
  };
  constexpr Joint left = Joint::left_shoulder, right = Joint::right_shoulder;
  return (meet(left, left) && meet(right, right)) || (meet(left, right) && meet(right, left));
}

}  // namespace posescope
