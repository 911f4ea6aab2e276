#include "kinematics/body.h"

#include "kinematics/view.h"

namespace posescope {
namespace {

/// Says how plainly the nose, knees and feet point this way. Each counts for about 1 at most.
double evidence_of_facing(const Body& body, const cv::Vec3d& forward, const cv::Vec3d& down) {
  constexpr double neck_to_nose = 0.15;
  double evidence = 0;
  const auto add = [&](double value) { evidence += std::isnan(value) ? 0 : value; };
  add((body.at(Joint::nose) - body.middle_of(Pair::shoulders)).dot(forward) / neck_to_nose);
  const cv::Vec3d hinge = forward.cross(down);
  for (const Side side : both_sides) {
    const auto limb = [&](Pair from, Pair to) { return cv::normalize(body.at(to, side) - body.at(from, side)); };
    const cv::Vec3d thigh = limb(Pair::hips, Pair::knees), shank = limb(Pair::knees, Pair::ankles);
    add(thigh.cross(shank).dot(hinge));
    add(limb(Pair::ankles, Pair::big_toes).cross(shank).dot(hinge));
  }
  return evidence;
}

}  // namespace

bool has_limbs(const Skeleton& skeleton) {
  const auto has = [&](Joint joint) { return skeleton.find(joint) >= 0; };
  return skeleton.is_human_body &&
         std::all_of(body_joints.begin(), body_joints.begin() + place_in_body(Joint::left_big_toe), has);
}

Point pixel_of(const Pose& person, Joint joint) {
  const Keypoint* keypoint = person.joint(joint);
  if (keypoint == nullptr) return {NAN, NAN};
  for (const Side side : both_sides) {
    if (joint == joint_of(Pair::hips, side) && !person.seen(joint))
      return likely_hip(person, side).value_or(keypoint->at);
  }
  return keypoint->at;
}

std::optional<Body> body_of(const Pose& person) {
  if (!person.measures.in_space) return std::nullopt;
  Body body;
  for (size_t place = 0; const Joint joint : body_joints) {
    const Keypoint* keypoint = person.joint(joint);
    const double depth = keypoint != nullptr ? keypoint->depth : NAN;
    body.points[place++] = person.measures.lens.ray(pixel_of(person, joint)) * depth;
  }
  return body;
}

Axes::Axes(const Body& body)
    : left(cv::normalize(body.breadth_of(Pair::shoulders) + body.breadth_of(Pair::hips))),
      forward(cv::normalize((body.middle_of(Pair::hips) - body.middle_of(Pair::shoulders)).cross(left))) {
  constexpr double doubt = 0.3;
  down = left.cross(forward);
  mirrored = evidence_of_facing(body, forward, down) < -doubt;
  if (mirrored) forward = -forward;
}

}  // namespace posescope
