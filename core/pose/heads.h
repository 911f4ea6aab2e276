#pragma once

#include "pose/pose.h"

// These functions tell whose each head in a frame is, and which heads a network must not see.
namespace posescope {

/// A face detector's box ends at the brows and the chin, and the head is so many times as wide.
constexpr float head_to_face = 1.5F;
inline Circle head_around(const Box& face) { return {centre_of(face), head_to_face / 2 * face.width}; }

template <std::derived_from<Pose> Person>
std::vector<Circle> heads_of(const std::vector<Person>& people) {
  std::vector<Circle> heads;
  for (const Pose& person : people) heads.push_back(head_of(person));
  return heads;
}

/// Tells whether two circles are around one head.
inline bool same_head(const Circle& a, const Circle& b) {
  constexpr float most_radii = 0.8F;  // Two heads that touch are two radii apart.
  return cv::norm(a.centre - b.centre) < most_radii * std::min(a.radius, b.radius);
}

/// Tells whether the pose has its nose in this face, its ears beside it, and its shoulders near enough to carry it.
bool owns_face(const Pose& person, const Box& face);

/// Returns those of `heads` that reach into the crop, each made small enough to spare the `own` head.
std::vector<Circle> neighbours_in(const Crop& crop, const Circle& own, const std::vector<Circle>& heads);

/// Returns circles that cover a person's head, trunk and legs.
std::vector<Circle> silhouette_of(const Pose& person);

}  // namespace posescope
