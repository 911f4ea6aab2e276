#pragma once

#include <cstdio>

namespace posescope {

/// From now on, whatever a library prints goes to standard error. Core ML prints its complaints on standard output,
/// where they would break the results.
void reserve_standard_output();

/// Returns the stream that leads to what was standard output when the program started.
std::FILE* standard_output();

}  // namespace posescope
