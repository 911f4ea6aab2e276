#pragma once

#include <span>

#include "pose/detection.h"

namespace posescope {

/// Fits one skeleton to a person's poses, and gives their keypoints depths. Settled poses keep theirs. Returns the
/// poses that have a body now, which none does unless there are hints of depth. Time is linear in the count of poses.
std::vector<TimedPose> fit_body(std::span<const TimedPose> track);

}  // namespace posescope
