#pragma once

#include <algorithm>
#include <string>

namespace posescope {

/// Returns how many cores this process may use.
int available_cores();

/// Threads beyond the cores would only take turns, and split the work into worse pieces.
inline int usable_threads(int wanted) { return std::min(wanted, available_cores()); }

std::string processor_name();

}  // namespace posescope
