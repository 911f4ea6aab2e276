#include "pose/skeleton.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace posescope {
namespace {

constexpr int64_t most_joints = 4096;

/// Joins each joint to the next.
void chain(Skeleton& skeleton, const std::vector<std::string>& joints) {
  for (size_t i = 1; i < joints.size(); ++i)
    skeleton.edges.push_back({skeleton.find(joints[i - 1]), skeleton.find(joints[i])});
}

Skeleton body() {
  Skeleton skeleton{coco_joints()};
  for (const std::string side : {"left_", "right_"}) {
    chain(skeleton, {"nose", side + "eye", side + "ear"});
    chain(skeleton, {side + "wrist", side + "elbow", side + "shoulder", side + "hip", side + "knee", side + "ankle"});
  }
  for (const std::string part : {"shoulder", "hip"}) chain(skeleton, {"left_" + part, "right_" + part});
  return skeleton;
}

void add_to_foot(Skeleton& skeleton, const std::string& side, const std::string& part) {
  skeleton.joints.push_back(side + part);
  chain(skeleton, {side + "ankle", side + part});
}

void add_hand(Skeleton& skeleton, const std::string& side, const std::string& root) {
  skeleton.joints.push_back(root);
  for (const char* finger : {"thumb", "forefinger", "middle_finger", "ring_finger", "pinky_finger"}) {
    for (int knuckle = 1; knuckle <= 4; ++knuckle) {
      const std::string before = knuckle == 1 ? root : skeleton.joints.back();
      skeleton.joints.push_back(fmt::format("{}{}{}", side, finger, knuckle));
      chain(skeleton, {before, skeleton.joints.back()});
    }
  }
}

Skeleton halpe() {
  Skeleton skeleton = body();
  skeleton.joints.insert(skeleton.joints.end(), {"head", "neck", "hip"});
  chain(skeleton, {"head", "neck", "hip"});
  for (const char* part : {"big_toe", "small_toe", "heel"}) {
    for (const char* side : {"left_", "right_"}) add_to_foot(skeleton, side, part);
  }
  return skeleton;
}

Skeleton whole_body() {
  Skeleton skeleton = body();
  for (const char* side : {"left_", "right_"}) {
    for (const char* part : {"big_toe", "small_toe", "heel"}) add_to_foot(skeleton, side, part);
  }
  for (int point = 0; point < 68; ++point) skeleton.joints.push_back(fmt::format("face_{}", point));
  for (const std::string side : {"left_", "right_"}) add_hand(skeleton, side, side + "hand_root");
  return skeleton;
}

}  // namespace

int Skeleton::find(std::string_view name) const {
  const auto found = std::ranges::find(joints, name);
  return found == joints.end() ? -1 : static_cast<int>(found - joints.begin());
}

Side Skeleton::side(int joint) const {
  const auto has = [&](const char* word) { return joints[joint].find(word) != std::string::npos; };
  if (has("left")) return Side::left;
  if (has("right")) return Side::right;
  return Side::middle;
}

bool Skeleton::on_the_head(int joint) const {
  const std::string words = "_" + joints[joint];
  return std::ranges::any_of(std::array{"_nose", "_eye", "_ear", "_mouth", "_face"},
                             [&](const char* word) { return words.find(word) != std::string::npos; });
}

int Skeleton::opposite(int joint) const {
  if (side(joint) == Side::middle) return joint;
  const std::string own = side(joint) == Side::left ? "left" : "right";
  std::string name = joints[joint];
  const int other = find(name.replace(name.find(own), own.size(), own == "left" ? "right" : "left"));
  return other < 0 ? joint : other;
}

const std::vector<std::string>& coco_joints() {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> all{"nose"};
    for (const std::string part : {"eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle"})
      all.insert(all.end(), {"left_" + part, "right_" + part});
    return all;
  }();
  return names;
}

std::string joint_name(const std::string& label) {
  std::string name = lower_case(label);
  std::ranges::replace(name, ' ', '_');
  if (name.size() > 1) std::replace(name.begin() + 1, name.end(), '-', '_');
  if (name.starts_with("l_")) return "left" + name.substr(1);
  if (name.starts_with("r_")) return "right" + name.substr(1);
  return name;
}

std::shared_ptr<const Skeleton> usual_skeleton(int64_t joints) {
  if (joints > most_joints) fail("{} joints are past the limit of {}", joints, most_joints);
  Skeleton skeleton;
  if (joints == 17) skeleton = body();
  if (joints == 26) skeleton = halpe();
  if (joints == 133) skeleton = whole_body();
  if (joints == 21) add_hand(skeleton, "", "wrist");
  while (std::ssize(skeleton.joints) < joints)
    skeleton.joints.push_back(fmt::format("joint_{}", skeleton.joints.size()));
  return std::make_shared<const Skeleton>(std::move(skeleton));
}

}  // namespace posescope
