#pragma once

#include "backends/backend.h"

namespace posescope {

/// The reference backend runs plain loops over the graph as it was loaded. It defines each operator.
Backend reference_backend();

}  // namespace posescope
