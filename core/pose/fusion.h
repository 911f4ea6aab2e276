#pragma once

#include "pose/detection.h"

namespace posescope {

/// Moves each joint to where this pose and other estimates of the same person agree. The score falls, to half at most,
/// as far as they don't. The estimates may have left and right exchanged.
void fuse_poses(Detection& person, std::vector<Detection> estimates);

}  // namespace posescope
