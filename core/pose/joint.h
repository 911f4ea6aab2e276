#pragma once

#include <array>
#include <string>
#include <vector>

namespace posescope {

enum class Side { middle, left, right };
inline constexpr std::array both_sides{Side::left, Side::right};

/// The joints that the program reasons about. COCO's 17 come first, in its order.
// clang-format off
enum class Joint {
  nose, left_eye, right_eye, left_ear, right_ear,
  left_shoulder, right_shoulder, left_elbow, right_elbow, left_wrist, right_wrist,
  left_hip, right_hip, left_knee, right_knee, left_ankle, right_ankle,
  left_big_toe, right_big_toe, left_small_toe, right_small_toe, left_heel, right_heel,
  left_index, right_index, left_pinky, right_pinky,
};
// clang-format on
enum class Pair {
  eyes,
  ears,
  shoulders,
  elbows,
  wrists,
  hips,
  knees,
  ankles,
  big_toes,
  small_toes,
  heels,
  indexes,
  pinkies
};

constexpr Joint joint_of(Pair pair, Side side) {
  const int left = 1 + 2 * static_cast<int>(pair);
  return static_cast<Joint>(side == Side::left ? left : left + 1);
}
static_assert(joint_of(Pair::pinkies, Side::right) == Joint::right_pinky);

constexpr size_t joint_count = static_cast<size_t>(Joint::right_pinky) + 1, coco_count = 17;
inline constexpr std::array head_joints{Joint::nose, Joint::left_eye, Joint::right_eye, Joint::left_ear,
                                        Joint::right_ear};

const std::string& name_of(Joint joint);

/// Returns the names of COCO's joints, in its order.
std::vector<std::string> coco_joints();

}  // namespace posescope
