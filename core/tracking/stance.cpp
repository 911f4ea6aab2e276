#include "tracking/stance.h"

#include "base/text.h"

namespace posescope {
namespace {

const std::array<std::vector<Pair>, 3> telling_joints{
    {{Pair::shoulders, Pair::elbows, Pair::hips}, {Pair::knees, Pair::ankles}, {Pair::eyes, Pair::ears}}};

BodyPart part_of(const std::string& joint) {
  for (const std::string& word : split(joint, '_')) {
    if (word == "knee" || word == "ankle" || word == "heel" || word == "foot" || word == "toe") return legs_part;
    if (word == "eye" || word == "ear" || word == "mouth") return head_part;
  }
  return trunk_part;
}

}  // namespace

Stance stance_of(const Detection& person, BodyPart part) {
  std::array<Point, 3> offsets;
  std::ranges::transform(telling_joints[part], offsets.begin(), [&](Pair pair) {
    const Keypoint *left = person.joint(joint_of(pair, Side::left)), *right = person.joint(joint_of(pair, Side::right));
    if (left == nullptr || right == nullptr || std::max(left->score, right->score) < default_confidence) return Point();
    const Point offset = (left->at - right->at) / size_of(person);
    return std::isfinite(offset.x + offset.y) ? offset : Point();
  });
  return {offsets[0].x, offsets[0].y, offsets[1].x, offsets[1].y, offsets[2].x, offsets[2].y};
}

void exchange_sides_of(Detection& person, BodyPart part) {
  if (person.unsmoothed.empty()) person.unsmoothed = person.keypoints;
  exchange_sides(person, [&](int joint) { return part_of(person.skeleton->joints[joint]) == part; });
  if (part == trunk_part) std::swap(person.left_hand, person.right_hand);
}

}  // namespace posescope
