#pragma once

#include "pose/detection.h"

// This file holds pose NMS, which tells whether two poses are of one person and keeps the better.
namespace posescope {

/// Boxes with a lower IoU are of different people.
constexpr float same_person_iou = 0.3F;

/// Returns the person whose box has the highest IoU with `box`, or null if none has more than `least`.
template <std::derived_from<Pose> Person>
const Person* best_iou_match(const std::vector<Person>& people, const Box& box, float least) {
  const auto best = std::ranges::max_element(people, {}, [&](const Pose& person) { return iou(person.box, box); });
  return best != people.end() && iou(best->box, box) > least ? &*best : nullptr;
}

/// Tells whether `person` is a second reading of the body that `other` is on.
bool duplicates(const Detection& person, const Detection& other);

template <std::derived_from<Detection> Person = Detection>
bool is_duplicate(const Detection& person, const std::vector<Person>& people) {
  return std::ranges::any_of(people, [&](const Detection& other) { return duplicates(person, other); });
}

/// Tells whether both poses hang from the same shoulders, wherever their heads are.
bool same_shoulders(const Pose& a, const Pose& b);

/// Non-maximum suppression (NMS) for poses keeps the best one on each body, with the highest score first.
template <std::derived_from<Detection> Person>
std::vector<Person> pose_nms(std::vector<Person> people) {
  std::ranges::stable_sort(people, std::greater(), &Pose::score);
  std::vector<Person> kept;
  for (Person& person : people) {
    if (!is_duplicate(person, kept)) kept.push_back(std::move(person));
  }
  return kept;
}

}  // namespace posescope
