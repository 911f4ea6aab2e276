#pragma once

#include "kinematics/body.h"
#include "kinematics/motion.h"

namespace posescope {

/// A rig is a body as animators have it: bones of fixed length, each turned against its parent. At rest it stands with
/// its arms down, with x to its left, y up and z forwards. In a posture, z points at the camera.
class Rig {
 public:
  /// Takes one person's samples, each of which has a body.
  explicit Rig(std::span<const Sample> samples);

  struct Bone {
    std::string name;
    int parent;
    cv::Vec3d offset;                // This runs from where the parent starts.
    std::optional<cv::Vec3d> tip{};  // Only a bone without children has one.
  };
  std::vector<Bone> bones;  // Each comes just before its descendants.

  struct Posture {
    cv::Vec3d root;  // This is from the floor under where the person starts.
    std::vector<cv::Matx33d> turns;
  };
  /// Elbows and knees are hinges, which have the sample's own angles.
  Posture posture_of(const Sample& sample) const;

 private:
  Body upright_body(const Sample& sample) const;

  bool mirrored_ = false;
  cv::Vec3d origin_;
};

}  // namespace posescope
