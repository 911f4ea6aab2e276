#pragma once

#include "apple/runtime.h"
#include "backends/backend.h"

namespace posescope::coreml {

/// Returns the backend `ane`, `coreml-gpu` or `coreml-cpu`.
Backend public_backend(Device device);

/// Returns the backend `ane-e5`.
Backend e5_backend();

}  // namespace posescope::coreml
