#pragma once

#include <algorithm>
#include <string>
#include <vector>

namespace posescope {

/// Holds a Mac's cores of one kind, such as "Super", "Performance" or "Efficiency".
struct CoreLevel {
  std::string name;
  int cores;
};

/// Counts all but the efficiency cores, which would hold back the others at every step.
int fast_cores(const std::vector<CoreLevel>& levels);

/// Returns how many cores this process may use.
int available_cores();

/// Threads beyond the cores would only take turns, and split the work into worse pieces.
inline int usable_threads(int wanted) { return std::min(wanted, available_cores()); }

inline int default_threads() { return usable_threads(8); }

std::string processor_name();

/// Gives freed memory back to the system, where the allocator would otherwise keep it.
void release_free_memory();

/// Lets threads share a few pools of memory, where each would keep all that it has freed. Call it before any starts.
void share_memory_pools();

}  // namespace posescope
