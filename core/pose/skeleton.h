#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

namespace posescope {

enum class Side { middle, left, right };

struct Skeleton {
  std::vector<std::string> joints;
  std::vector<std::array<int, 2>> edges;
  bool is_human_body = true;  // This is false for a hand and for an animal.

  /// Returns the joint's index, or -1.
  int find(std::string_view name) const;
  Side side(int joint) const;

  /// Tells whether it is a point of the face, or an ear.
  bool on_the_head(int joint) const;

  /// Returns the same joint of the other side, or the joint itself if it has no side.
  int opposite(int joint) const;
};

/// Returns the names of COCO's 17 joints, in its order.
const std::vector<std::string>& coco_joints();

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
