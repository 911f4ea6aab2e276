#pragma once

#include "inference/lane.h"

namespace posescope {

/// Runs a lane on the known picture, on its own device. Returns a warning if it misses there the person whom it finds
/// on the CPU, or else "".
std::string trial_on_device(Lane& lane, const CompileOptions& options);

}  // namespace posescope
