#include "pose/pose_nms.h"

#include <algorithm>

namespace posescope {
namespace {

/// Whether two poses are of one body: most joints that both see lie close together. Boxes alone would also merge
/// someone who stands in front of another.
bool same_body(const Person& a, const Person& b) {
  const float reach = std::max(0.15F * std::sqrt(size_of(a) * size_of(b)), head_box(a).width / 2);  // it may be all
  const std::vector<float> distances = joint_distances(a, b);
  if (distances.empty()) return (a.box & b.box).area() > 0.5F * std::max(a.box.area(), b.box.area());
  return 2 * std::ranges::count_if(distances, [&](float distance) { return distance < reach; }) > std::ssize(distances);
}

/// Whether a pose is a better one's body read upside down: it is turned against that one, and lies along its limbs.
bool is_upside_down_copy(const Person& person, const Person& better) {
  if (std::cos(person.crop.angle - better.crop.angle) >= 0 || person.score >= better.score) return false;
  const auto covered = [&](const Keypoint& k) {
    return std::ranges::any_of(
        better.keypoints, [&](const Keypoint& other) { return cv::norm(k.at - other.at) < 0.15F * size_of(better); });
  };
  return 5 * std::ranges::count_if(person.keypoints, covered) >= 4 * std::ssize(person.keypoints);
}

}  // namespace

float size_of(const Person& person) { return std::max(person.box.width, person.box.height); }

Box body_box(const Person& person) {
  return expanded(person.box, std::max({0.08F * size_of(person), 0.6F * head_box(person).width, 4.0F}));
}

float iou(const Box& a, const Box& b) {
  const float shared = (a & b).area();
  return shared > 0 ? shared / (a.area() + b.area() - shared) : 0;
}

const Person* best_iou_match(const std::vector<Person>& people, const Box& box, float least) {
  const auto best = std::ranges::max_element(people, {}, [&](const Person& person) { return iou(person.box, box); });
  return best != people.end() && iou(best->box, box) > least ? &*best : nullptr;
}

bool is_duplicate(const Person& person, const std::vector<Person>& people) {
  const Person from_behind = with_sides_exchanged(person);  // a network that sees no face may read a body either way
  return std::ranges::any_of(people, [&](const Person& other) {
    return same_body(person, other) || same_body(from_behind, other) || is_upside_down_copy(person, other);
  });
}

bool same_shoulders(const Person& a, const Person& b) {
  const float reach = std::min(head_of(a).radius, head_of(b).radius);
  const auto meet = [&](const char* of_a, const char* of_b) {
    const Keypoint *one = a.seen_joint(of_a), *other = b.seen_joint(of_b);
    return one != nullptr && other != nullptr && cv::norm(one->at - other->at) < reach;
  };
  const char *left = "left_shoulder", *right = "right_shoulder";
  return (meet(left, left) && meet(right, right)) || (meet(left, right) && meet(right, left));
}

std::vector<Person> pose_nms(std::vector<Person> people) {
  std::ranges::stable_sort(people, std::greater(), &Person::score);
  std::vector<Person> kept;
  for (Person& person : people) {
    if (!is_duplicate(person, kept)) kept.push_back(std::move(person));
  }
  return kept;
}

}  // namespace posescope
