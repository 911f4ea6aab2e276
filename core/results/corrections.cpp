#include "results/corrections.h"

namespace posescope {

void correct_joints(Pose& person, const Correction& change) {
  // Only a pose that has measures is measured anew, so that results without them go on giving what they gave.
  person.measures.outdated = person.measures.in_picture.has_value();
  if (change.kind == Correction::Kind::exchange_sides) return exchange_sides(person);
  const int joint = person.skeleton->find(change.name);
  if (joint < 0) return;
  Keypoint& keypoint = person.keypoints[joint];
  const float depth = keypoint.depth;
  keypoint = change.kind == Correction::Kind::place ? Keypoint{change.at, 1, true} : Keypoint{keypoint.at, 0};
  keypoint.depth = depth;
  person.box = box_around(person.keypoints);
}

void correct_joints(Sample& sample, const Correction& change) {
  Pose person = *sample.body;
  correct_joints(person, change);
  sample.measure(person);
}

Names corrected(Names names, const std::vector<Correction>& corrections) {
  using Kind = Correction::Kind;
  for (const Correction& change : corrections) {
    if (change.kind == Kind::merge && names.contains(change.id))
      names.emplace(change.other.value(), names.at(change.id));
    const bool removes_all = change.kind == Kind::remove && change.frame == 0 && change.last_frame == INT64_MAX;
    if (change.kind == Kind::name || change.kind == Kind::merge || removes_all) names.erase(change.id);
    if (change.kind == Kind::name && !change.name.empty()) names[change.id] = change.name;
  }
  return names;
}

Measuring corrected(Measuring measuring, const std::vector<Correction>& corrections) {
  for (const Correction& change : corrections) {
    if (change.kind == Correction::Kind::scale) measuring.scale = change.scale;
    if (change.kind == Correction::Kind::count) measuring.counting = counting_named(change.name);
  }
  return measuring;
}

}  // namespace posescope
