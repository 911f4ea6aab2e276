#pragma once

#include "pose/pose.h"

// These functions tell whose each head in a frame is, and which heads a network must not see.
namespace posescope {

/// Returns the head around a face detector's box, which ends at the brows and the chin.
inline Circle head_around(const Box& face) { return {centre_of(face), 0.75F * face.width}; }

template <std::derived_from<Pose> Person>
std::vector<Circle> heads_of(const std::vector<Person>& people) {
  std::vector<Circle> heads;
  for (const Pose& person : people) heads.push_back(head_of(person));
  return heads;
}

/// Tells whether two circles are around one head.
inline bool same_head(const Circle& a, const Circle& b) {
  return cv::norm(a.centre - b.centre) < 0.8F * std::min(a.radius, b.radius);
}

/// Tells whether the pose has its nose in this face, its ears beside it, and its shoulders near enough to carry it.
bool owns_face(const Pose& person, const Box& face);

/// Returns those of `heads` that reach into the crop, each made small enough to spare the `own` head.
std::vector<Circle> neighbours_in(const Crop& crop, const Circle& own, const std::vector<Circle>& heads);

}  // namespace posescope
