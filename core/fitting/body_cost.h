#pragma once

#include "fitting/observation.h"

// This file says what makes one frame's body likely. The unknowns are each joint's distance along the line of sight,
// and the lengths of the bones, which all frames share.
namespace posescope {

constexpr int fitted_lengths = 8, frame_unknowns = fitted_joints + fitted_lengths;
using Lengths = Eigen::Matrix<double, fitted_lengths, 1>;

/// These are an adult's, in metres between the joints as networks place them.
Lengths usual_lengths();

/// Holds the cost's slope and curvature by the distances and then the lengths, for a step of Gauss and Newton.
struct FrameCost {
  Eigen::Matrix<double, frame_unknowns, 1> slope;
  Eigen::Matrix<double, frame_unknowns, frame_unknowns> curvature;
};
FrameCost frame_cost(const Observation& seen, const PerJoint& distances, const Lengths& lengths);

/// Returns the distances at which a usual body, shaped as the hints have it, is as large as the picture's.
PerJoint first_distances(const Observation& seen);

}  // namespace posescope
