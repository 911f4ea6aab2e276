#pragma once

#include "pose/detection.h"

namespace posescope {

/// Moves each joint to where this pose and other looks at the same person agree. The score falls, to half at most, as
/// far as they don't. The looks may have left and right exchanged.
void fuse_poses(Detection& person, std::vector<Detection> estimates);

}  // namespace posescope
