#pragma once

#include <Eigen/Core>
#include <span>

#include "kinematics/body.h"
#include "pose/detection.h"

namespace posescope {

constexpr int fitted_joints = body_joints.size();
using PerJoint = Eigen::Matrix<double, fitted_joints, 1>;

/// An observation is what one frame tells of a body.
struct Observation {
  TimedPose pose;
  Eigen::Matrix<double, 3, fitted_joints> rays;  // Each ends a metre along the line of sight.
  Eigen::Vector3d sight;                         // This runs from the camera through the trunk, and is of unit length.
  PerJoint trust;                                // This is 1 for a joint that is plainly seen, and 0 for a guess.
  PerJoint hints;                                // These come from the nearest frames that have any.
  PerJoint hint_trust;                           // This falls with the time from those frames.
};

/// Leaves out poses whose trunk has no place, and all of them if the track has no hints.
std::vector<Observation> observations_of(std::span<const TimedPose> track);

}  // namespace posescope
