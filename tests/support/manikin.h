#pragma once

#include <map>
#include <numbers>

#include "pose/pose.h"

namespace posescope::test {

/// These are degrees of flexion, the same on both sides. With a yaw of 90 the person faces right, and with 0 the
/// camera.
struct Posture {
  float shoulder = 0, abduction = 0, elbow = 0, hip = 0, knee = 0, lean = 0, yaw = 90;
};

/// Projects a body in 3D, with Drillis and Contini's proportions, that stands 500 pixels tall.
inline Pose posed(const Posture& posture, Point hips = {300, 400}) {
  using Place = cv::Point3f;  // This is forwards, downwards and to the person's left, in heights.
  constexpr float radians = std::numbers::pi_v<float> / 180;
  const auto limb = [&](float length, float forwards) {
    return Place(std::sin(forwards * radians), std::cos(forwards * radians), 0) * length;
  };
  const float trunk = -posture.lean, thigh = trunk + posture.hip, shank = thigh - posture.knee,
              arm = trunk + posture.shoulder, out = posture.abduction * radians;
  const Place neck = limb(-0.288F, trunk), ears = neck + limb(-0.112F, trunk);
  std::map<std::string, Place> joints{{"nose", ears + limb(0.045F, trunk + 90) + limb(0.01F, trunk)}};
  for (const auto& [side, left] : {std::pair<std::string, float>("left_", 1), {"right_", -1}}) {
    const auto of_the_arm = [&, left = left](float length, float forwards) {
      return limb(length * std::cos(out), forwards) + Place(0, 0, left * length * std::sin(out));
    };
    joints[side + "ear"] = ears + Place(0, 0, 0.04F * left);
    joints[side + "shoulder"] = neck + Place(0, 0, 0.1F * left);
    joints[side + "elbow"] = joints[side + "shoulder"] + of_the_arm(0.186F, arm);
    joints[side + "wrist"] = joints[side + "elbow"] + of_the_arm(0.146F, arm + posture.elbow);
    joints[side + "hip"] = Place(0, 0, 0.055F * left);
    joints[side + "knee"] = joints[side + "hip"] + limb(0.245F, thigh);
    joints[side + "ankle"] = joints[side + "knee"] + limb(0.246F, shank);
    joints[side + "big_toe"] = joints[side + "ankle"] + limb(0.039F, shank) + limb(0.1F, shank + 90);
  }
  Pose person{.id = 1, .score = 1};
  std::vector<std::string> names;
  for (const auto& [name, at] : joints) {
    const float across = at.x * std::sin(posture.yaw * radians) + at.z * std::cos(posture.yaw * radians);
    names.push_back(name);
    person.keypoints.push_back({hips + 500 * Point(across, at.y), 1});
  }
  person.skeleton = std::make_shared<Skeleton>(names);
  person.box = box_around(person.keypoints);
  return person;
}

}  // namespace posescope::test
