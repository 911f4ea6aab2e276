#pragma once

#include "pose/person.h"

// Whether two findings are of one person.
namespace posescope {

/// The longer side of their box.
float size_of(const Person& person);

/// Around the whole body, which reaches past the joints. Detectors give such boxes, and models are trained on them.
Box body_box(const Person& person);

/// The shared area over the joined area.
float iou(const Box& a, const Box& b);

/// Boxes that overlap less are of different people.
constexpr float same_person_iou = 0.3F;

/// The one whose box overlaps `box` most, or null if none does by more than `least`.
const Person* best_iou_match(const std::vector<Person>& people, const Box& box, float least);

/// Whether the pose is a second reading of someone in `people`.
bool is_duplicate(const Person& person, const std::vector<Person>& people);

/// Whether both poses hang from the same shoulders, wherever their heads are.
bool same_shoulders(const Person& a, const Person& b);

/// The best pose of each body, the highest score first.
std::vector<Person> pose_nms(std::vector<Person> people);

}  // namespace posescope
