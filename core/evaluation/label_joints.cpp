#include "evaluation/label_joints.h"

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "base/text.h"

namespace posescope {
namespace {

/// Returns the name in lower case, and without separators.
std::string letters_of(const std::string& name) {
  std::string letters = lower_case(name);
  std::erase_if(letters, [](char c) { return c == '_' || c == '-' || c == ' ' || c == '.'; });
  return letters;
}

/// Knows left_wrist also as leftWrist, LWrist, "wrist left" or wrist_l. Gives -1 for any other joint.
int coco_place(const std::string& name) {
  const std::string letters = letters_of(name);
  for (int place = 0; place < int{coco_count}; ++place) {
    const std::vector<std::string> words = split(coco_joints()[place], '_');
    const std::string side = words.size() > 1 ? words[0] : "", &part = words.back();
    for (const std::string& spelt : {side, side.substr(0, 1)}) {
      if (letters == spelt + part || letters == part + spelt) return place;
    }
  }
  return -1;
}

/// Tells whether it is plainly a joint that COCO doesn't have, and not another name for one that it has.
bool is_beyond_coco(const std::string& name) {
  constexpr std::array others{"head",   "neck", "face", "mouth",  "chin",   "thorax", "chest", "spine", "torso",
                              "pelvis", "root", "mid",  "center", "centre", "finger", "thumb", "toe",   "heel"};
  const std::string letters = letters_of(name);
  return letters == "hip" ||
         std::ranges::any_of(others, [&](const char* word) { return letters.find(word) != std::string::npos; });
}

/// Tells whether the names only count the joints, from 0 or from 1.
bool are_numbers(const std::vector<std::string>& names) {
  const size_t first = names[0] == "0" ? 0 : 1;
  for (size_t i = 0; i < names.size(); ++i) {
    if (names[i] != std::to_string(first + i)) return false;
  }
  return true;
}

}  // namespace

LabelJoints LabelJoints::named(const std::vector<std::string>& names, const Warn& warn) {
  if (are_numbers(names)) return counted(names.size());
  LabelJoints joints;
  std::vector<std::string> others;
  for (const std::string& name : names) {
    const int place = coco_place(name);
    if (place >= 0 && std::ranges::count(joints.places, place) > 0) fail("it names {} twice", coco_joints()[place]);
    if (place < 0) others.push_back(name);
    joints.places.push_back(place);
  }
  if (others.size() == names.size()) return {};
  std::vector<std::string> unknown = others;
  std::erase_if(unknown, is_beyond_coco);
  if (!unknown.empty() && names.size() - others.size() < coco_count)
    fail("the keypoints {:.200} can't be matched with COCO's; name them like nose, left_eye and right_wrist",
         join(unknown, ", "));
  if (!others.empty())
    warn(fmt::format("COCO gives no tolerance for these joints, so they are not scored: {:.200}", join(others, ", ")));
  return joints;
}

LabelJoints LabelJoints::counted(size_t count) {
  // These are COCO, Halpe's body, COCO-WholeBody, and all of Halpe.
  constexpr std::array<size_t, 4> known{17, 26, 133, 136};
  if (std::ranges::count(known, count) == 0)
    fail("its {} keypoints have no names, and only 17, 26, 133 or 136 are known to begin with COCO's", count);
  LabelJoints joints{std::vector<int>(count, -1), true};
  std::iota(joints.places.begin(), joints.places.begin() + coco_count, 0);
  return joints;
}

std::vector<Keypoint> LabelJoints::keypoints(std::span<const float> values) const {
  // Human-Art names 21 joints, and has only the first 17 under this key.
  const size_t body = coco_count;
  const bool only_the_body =
      values.size() == 3 * body && places.size() > body && std::ranges::count(std::span(places).first(body), -1) == 0;
  if (!values.empty() && values.size() != 3 * places.size() && !only_the_body)
    fail("it has {} numbers for {} keypoints, not three each", values.size(), places.size());
  std::vector<Keypoint> all(body);
  for (size_t i = 0; 3 * i < values.size(); ++i) {
    if (places[i] >= 0 && values[3 * i + 2] > 0) all[places[i]] = {{values[3 * i], values[3 * i + 1]}, 1};
  }
  return all;
}

void require_coco_order(const Labels& labels) {
  constexpr int nose = 0, left_eye = 1, right_eye = 2, left_hip = 11;
  int64_t balance = 0;  // This counts the people who look right, less those who don't.
  for (const LabelledPicture& picture : labels.pictures) {
    for (const LabelledPerson& person : picture.people) {
      const std::vector<Keypoint>& k = person.keypoints;
      if (k[nose].score * k[left_eye].score * k[right_eye].score * k[left_hip].score == 0) continue;
      const auto from_nose = [&](int joint) { return cv::norm(k[joint].at - k[nose].at); };
      balance += from_nose(left_eye) + from_nose(right_eye) < 0.35 * from_nose(left_hip) ? 1 : -1;
    }
  }
  if (balance < 0)
    fail("its keypoints have no names, and they are not in COCO's order, which begins with the nose and eyes");
}

}  // namespace posescope
