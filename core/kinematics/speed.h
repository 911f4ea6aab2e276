#pragma once

#include "kinematics/motion.h"

namespace posescope {

/// Returns a joint's speed in each sample, in pixels a second. It is NaN where the joint is not seen, or only in a lone
/// frame. A speed depends on less than a second to either side.
std::vector<double> speeds_of(std::span<const Sample> samples, int joint);

}  // namespace posescope
