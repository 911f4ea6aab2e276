#pragma once

#include "pose/pose.h"

// A body is a person's main joints in space. Each lies on its keypoint's ray, at the depth that was fitted.
namespace posescope {

inline constexpr std::array body_joints{
    Joint::left_shoulder, Joint::right_shoulder, Joint::left_hip,     Joint::right_hip,     Joint::left_knee,
    Joint::right_knee,    Joint::left_ankle,     Joint::right_ankle,  Joint::left_elbow,    Joint::right_elbow,
    Joint::left_wrist,    Joint::right_wrist,    Joint::left_big_toe, Joint::right_big_toe, Joint::nose};

constexpr size_t place_in_body(Joint joint) { return std::ranges::find(body_joints, joint) - body_joints.begin(); }

/// Tells whether it has a person's trunk, arms and legs. A body can do without toes and nose.
bool has_limbs(const Skeleton& skeleton);

/// Returns where the picture has one of a body's joints, seen or not. It is NaN if the model has no such joint.
Point pixel_of(const Pose& person, Joint joint);

/// Its points are in metres from the camera, with x to the right, y down and z away.
struct Body {
  std::array<cv::Vec3d, body_joints.size()> points;

  const cv::Vec3d& at(Joint joint) const { return points[place_in_body(joint)]; }
  const cv::Vec3d& at(Pair pair, Side side) const { return at(joint_of(pair, side)); }
  cv::Vec3d middle_of(Pair pair) const { return (at(pair, Side::left) + at(pair, Side::right)) / 2; }
  cv::Vec3d breadth_of(Pair pair) const { return at(pair, Side::left) - at(pair, Side::right); }
};

/// Returns nothing unless a body was fitted to the pose.
std::optional<Body> body_of(const Pose& person);

constexpr const char* how_to_get_a_body =
    "Run its video file again, with a model that has a person's limbs, and without --causal or --picture-angles";

/// These are the trunk's own directions, square to each other and of unit length.
struct Axes {
  explicit Axes(const Body& body);

  cv::Vec3d left, down, forward;

  /// The sides are named as in a mirror, which they are once the user has exchanged them.
  bool mirrored = false;
};

}  // namespace posescope
