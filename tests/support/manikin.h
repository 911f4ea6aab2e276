#pragma once

#include <map>
#include <numbers>

#include "kinematics/motion.h"
#include "pose/detection.h"

namespace posescope::test {

/// These are degrees of flexion, the same on both sides. With a yaw of 90 the person faces right, and with 0 the
/// camera.
struct Posture {
  float shoulder = 0, abduction = 0, elbow = 0, hip = 0, knee = 0, lean = 0, yaw = 90;
};

/// Projects a body in 3D, with Drillis and Contini's proportions, that stands 500 pixels tall. Its hints of
/// depth are the true ones for a height of 1.7 m.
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
    const float away = at.z * std::sin(posture.yaw * radians) - at.x * std::cos(posture.yaw * radians);
    person.keypoints.push_back({.at = hips + 500 * Point(across, at.y), .score = 1, .hint = 1.7F * away});
  }
  person.skeleton = std::make_shared<Skeleton>(names);
  person.box = box_around(person.keypoints);
  return person;
}

/// Holds a person's poses at 30 frames a second, in the middle of a frame so large that its lens is far away.
struct Clip {
  static inline const cv::Size size{12'000, 12'000};

  Clip(int frames, const std::function<Posture(float time)>& posture_at) {
    for (int frame = 0; frame < frames; ++frame)
      people.push_back({posed(posture_at(static_cast<float>(frame) / 30), {6'000, 6'000})});
  }

  std::vector<Detection> people;

  std::vector<TimedPose> track() {
    std::vector<TimedPose> poses;
    for (Detection& person : people) poses.push_back({&person, static_cast<double>(poses.size()) / 30, size});
    return poses;
  }

  std::vector<Sample> samples() const {
    std::vector<Sample> all;
    for (int frame = 0; frame < std::ssize(people); ++frame)
      all.emplace_back(Sample{.id = 1, .frame = frame, .time = frame / 30.0, .size = size}).measure(people[frame]);
    return all;
  }
};

}  // namespace posescope::test
