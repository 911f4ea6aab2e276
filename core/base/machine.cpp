#include "base/machine.h"

#include <array>
#include <fstream>
#include <thread>
#ifdef __APPLE__
#include <sys/sysctl.h>
#else
#include <sched.h>
#endif

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace posescope {

#ifdef __APPLE__

int available_cores() {
  // Efficiency cores would hold back the others at every step.
  int cores = static_cast<int>(std::thread::hardware_concurrency());
  size_t size = sizeof cores;
  sysctlbyname("hw.perflevel0.physicalcpu", &cores, &size, nullptr, 0);
  return cores;
}

std::string processor_name() {
  std::array<char, 128> name{};
  size_t size = name.size() - 1;
  sysctlbyname("machdep.cpu.brand_string", name.data(), &size, nullptr, 0);
  return name.data();
}

#else

int available_cores() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                             : static_cast<int>(std::thread::hardware_concurrency());
}

std::string processor_name() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("model name")) return line.substr(std::min(line.find(':') + 2, line.size()));
  }
  return "unknown processor";
}

#endif

void release_free_memory() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

void share_memory_pools() {
#ifdef __GLIBC__
  mallopt(M_ARENA_MAX, 4);
#endif
}

}  // namespace posescope
