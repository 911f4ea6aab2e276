#pragma once

#include "backends/backend.h"

namespace posescope {

/// Plain loops over the graph as loaded. It defines each operator.
Backend reference_backend();

}  // namespace posescope
