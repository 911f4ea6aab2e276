#pragma once

#include <span>

#include "kinematics/motion.h"
#include "pose/detection.h"

namespace posescope {

/// Gives one person's poses their measures: a body, if there are hints of depth, and the signs of their angles. Poses
/// that are settled stay as they are, and the others fit in with them.
void measure_track(std::span<const TimedPose> track);

/// Measures a person anew around each sample that is outdated, and returns the samples that this has changed.
std::vector<Sample> remeasure(std::vector<Sample>& samples);

}  // namespace posescope
