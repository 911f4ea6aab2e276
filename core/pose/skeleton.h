#pragma once

#include <memory>

#include "pose/joint.h"

namespace posescope {

/// A model's joints, by name, and the edges that are drawn between them.
class Skeleton {
 public:
  using Edges = std::vector<std::array<int, 2>>;

  explicit Skeleton(std::vector<std::string> names, Edges edges = {}, bool is_human_body = true);

  const std::vector<std::string> joints;
  const Edges edges;
  const bool is_human_body;  // A hand or an animal is not.

  /// Both return the joint's index, or -1. A name is for what comes from a file or a user.
  int find(Joint joint) const { return places_[static_cast<size_t>(joint)]; }
  int find(std::string_view name) const;
  /// Does the same for a joint of another skeleton.
  int twin_of(int joint, const Skeleton& other) const { return &other == this ? joint : find(other.joints[joint]); }

  Side side(int joint) const;

  /// Tells whether it is a point of the face, or an ear.
  bool on_the_head(int joint) const;

  /// Returns the same joint of the other side, or the joint itself if it has no side.
  int opposite(int joint) const;

 private:
  std::array<int, joint_count> places_{};
};

/// "L_Eye" and "Left Eye" become "left_eye".
std::string joint_name(const std::string& label);

/// Returns the names that `named_skeleton` takes, but for "auto".
std::vector<std::string> skeleton_names();

/// Fails unless the skeleton of this name has so many joints. "none" gives numbered joints and no edges, and "auto"
/// gives what `usual_skeleton` does.
std::shared_ptr<const Skeleton> named_skeleton(const std::string& name, int64_t joints);

/// Returns the skeleton that models with this many joints have: MPII's 16, COCO's 17, a hand's 21, Halpe's 26 or
/// COCO-WholeBody's 133. Any other count gives numbered joints and no edges.
inline std::shared_ptr<const Skeleton> usual_skeleton(int64_t joints) { return named_skeleton("auto", joints); }

}  // namespace posescope
