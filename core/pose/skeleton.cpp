#include "pose/skeleton.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace posescope {
namespace {

constexpr int64_t most_joints = 4096;

int place_of(std::string_view name, const std::vector<std::string>& names) {
  const auto found = std::ranges::find(names, name);
  return found == names.end() ? -1 : static_cast<int>(found - names.begin());
}

struct Draft {
  std::vector<std::string> joints{};
  Skeleton::Edges edges{};
  bool is_human_body = true;
};

/// Joins each joint to the next.
void chain(Draft& skeleton, const std::vector<std::string>& joints) {
  for (size_t i = 1; i < joints.size(); ++i)
    skeleton.edges.push_back({place_of(joints[i - 1], skeleton.joints), place_of(joints[i], skeleton.joints)});
}

Draft body() {
  Draft skeleton{coco_joints()};
  for (const std::string side : {"left_", "right_"}) {
    chain(skeleton, {"nose", side + "eye", side + "ear"});
    chain(skeleton, {side + "wrist", side + "elbow", side + "shoulder", side + "hip", side + "knee", side + "ankle"});
  }
  for (const std::string part : {"shoulder", "hip"}) chain(skeleton, {"left_" + part, "right_" + part});
  return skeleton;
}

void add_to_foot(Draft& skeleton, const std::string& side, const std::string& part) {
  skeleton.joints.push_back(side + part);
  chain(skeleton, {side + "ankle", side + part});
}

void add_hand(Draft& skeleton, const std::string& side, const std::string& root) {
  skeleton.joints.push_back(root);
  for (const char* finger : {"thumb", "forefinger", "middle_finger", "ring_finger", "pinky_finger"}) {
    for (int knuckle = 1; knuckle <= 4; ++knuckle) {
      const std::string before = knuckle == 1 ? root : skeleton.joints.back();
      skeleton.joints.push_back(fmt::format("{}{}{}", side, finger, knuckle));
      chain(skeleton, {before, skeleton.joints.back()});
    }
  }
}

Draft halpe() {
  Draft skeleton = body();
  skeleton.joints.insert(skeleton.joints.end(), {"head", "neck", "hip"});
  chain(skeleton, {"head", "neck", "hip"});
  for (const char* part : {"big_toe", "small_toe", "heel"}) {
    for (const char* side : {"left_", "right_"}) add_to_foot(skeleton, side, part);
  }
  return skeleton;
}

Draft whole_body() {
  Draft skeleton = body();
  for (const char* side : {"left_", "right_"}) {
    for (const char* part : {"big_toe", "small_toe", "heel"}) add_to_foot(skeleton, side, part);
  }
  for (int point = 0; point < 68; ++point) skeleton.joints.push_back(fmt::format("face_{}", point));
  for (const std::string side : {"left_", "right_"}) add_hand(skeleton, side, side + "hand_root");
  return skeleton;
}

Draft hand() {
  Draft skeleton{.is_human_body = false};
  add_hand(skeleton, "", "wrist");
  return skeleton;
}

/// Joins the arms to `neck` and the legs to `hips`, or to the shoulders if there is no such joint.
Draft with_limbs(const std::string& names, const std::string& neck, const std::string& hips) {
  Draft skeleton{split(names, ' ')};
  for (const std::string side : {"left_", "right_"}) {
    chain(skeleton, {neck, side + "shoulder", side + "elbow", side + "wrist"});
    chain(skeleton, {hips.empty() ? side + "shoulder" : hips, side + "hip", side + "knee", side + "ankle"});
  }
  return skeleton;
}

Draft mpii() {
  Draft skeleton = with_limbs(
      "right_ankle right_knee right_hip left_hip left_knee left_ankle pelvis thorax upper_neck head_top right_wrist "
      "right_elbow right_shoulder left_shoulder left_elbow left_wrist",
      "thorax", "pelvis");
  chain(skeleton, {"pelvis", "thorax", "upper_neck", "head_top"});
  return skeleton;
}

/// Three datasets have the same 14 joints, each in an order of its own.
Draft fourteen(const std::string& names) {
  Draft skeleton = with_limbs(names, "neck", "");
  chain(skeleton, {"neck", "head_top"});
  chain(skeleton, {"left_hip", "right_hip"});
  return skeleton;
}

Draft ap10k() {
  Draft skeleton{
      split("left_eye right_eye nose neck root_of_tail left_shoulder left_elbow left_front_paw "
            "right_shoulder right_elbow right_front_paw left_hip left_knee left_back_paw right_hip "
            "right_knee right_back_paw",
            ' ')};
  skeleton.is_human_body = false;
  chain(skeleton, {"nose", "left_eye", "right_eye", "nose", "neck", "root_of_tail"});
  for (const std::string side : {"left_", "right_"}) {
    chain(skeleton, {"neck", side + "shoulder", side + "elbow", side + "front_paw"});
    chain(skeleton, {"root_of_tail", side + "hip", side + "knee", side + "back_paw"});
  }
  return skeleton;
}

struct NamedSkeleton {
  std::string name;
  Draft skeleton;
  bool is_usual = false;  // A model with this many joints is taken to have these.
};

const std::vector<NamedSkeleton>& all_skeletons() {
  static const std::string limbs =
      "right_shoulder right_elbow right_wrist left_shoulder left_elbow left_wrist right_hip right_knee right_ankle "
      "left_hip left_knee left_ankle";
  static const std::vector<std::string> coco = coco_joints();
  static const std::vector<NamedSkeleton> all{
      {"coco", body(), true},
      {"mpii", mpii(), true},
      {"halpe", halpe(), true},
      {"wholebody", whole_body(), true},
      {"hand", hand(), true},
      {"ap10k", ap10k()},
      {"aic", fourteen(limbs + " head_top neck")},
      {"cpm", fourteen("head_top neck " + limbs)},
      {"crowdpose", fourteen(join({coco.begin() + head_joints.size(), coco.end()}, " ") + " head_top neck")}};
  return all;
}

}  // namespace

const std::string& name_of(Joint joint) {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> all{"nose"};
    for (const std::string& pair :
         split("eye ear shoulder elbow wrist hip knee ankle big_toe small_toe heel index pinky", ' '))
      all.insert(all.end(), {"left_" + pair, "right_" + pair});
    return all;
  }();
  return names.at(static_cast<size_t>(joint));
}

std::vector<std::string> coco_joints() {
  std::vector<std::string> names;
  while (names.size() < coco_count) names.push_back(name_of(static_cast<Joint>(names.size())));
  return names;
}

Skeleton::Skeleton(std::vector<std::string> names, Edges edges, bool is_human_body)
    : joints(std::move(names)), edges(std::move(edges)), is_human_body(is_human_body) {
  for (size_t i = 0; i < joint_count; ++i) places_[i] = find(name_of(static_cast<Joint>(i)));
  // MediaPipe has another name for the big toe, and OpenCap markers on the fifth metatarsal and the calcaneus.
  for (const auto& [pair, other] :
       {std::pair{Pair::big_toes, "_foot_index"}, {Pair::small_toes, "_5meta"}, {Pair::heels, "_calc"}}) {
    for (const Side side : both_sides) {
      int& place = places_[static_cast<size_t>(joint_of(pair, side))];
      if (place < 0) place = find(std::string(side == Side::left ? "left" : "right") + other);
    }
  }
}

int Skeleton::find(std::string_view name) const { return place_of(name, joints); }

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

std::string joint_name(const std::string& label) {
  std::string name = lower_case(label);
  std::ranges::replace(name, ' ', '_');
  if (name.size() > 1) std::replace(name.begin() + 1, name.end(), '-', '_');
  if (name.starts_with("l_")) return "left" + name.substr(1);
  if (name.starts_with("r_")) return "right" + name.substr(1);
  return name;
}

std::vector<std::string> skeleton_names() {
  std::vector<std::string> names;
  for (const NamedSkeleton& known : all_skeletons()) names.push_back(known.name);
  names.emplace_back("none");
  return names;
}

std::shared_ptr<const Skeleton> named_skeleton(const std::string& name, int64_t joints) {
  if (joints > most_joints) fail("{} joints are past the limit of {}", joints, most_joints);
  for (const auto& [known, skeleton, is_usual] : all_skeletons()) {
    const bool fits = std::ssize(skeleton.joints) == joints;
    if (name == known && !fits)
      fail("skeleton {} has {} joints, but the network gives {}", name, skeleton.joints.size(), joints);
    if (name == known || (name == "auto" && is_usual && fits))
      return std::make_shared<const Skeleton>(skeleton.joints, skeleton.edges, skeleton.is_human_body);
  }
  if (name != "auto" && name != "none")
    fail("there is no skeleton '{:.60}'; the skeletons are {}", name, join(skeleton_names(), ", "));
  std::vector<std::string> numbered;
  while (std::ssize(numbered) < joints) numbered.push_back(fmt::format("joint_{}", numbered.size()));
  return std::make_shared<const Skeleton>(numbered);
}

}  // namespace posescope
