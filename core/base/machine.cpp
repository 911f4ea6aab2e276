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

int fast_cores(const std::vector<CoreLevel>& levels) {
  int cores = 0;
  for (const CoreLevel& level : levels) cores += level.name == "Efficiency" ? 0 : level.cores;
  return cores;
}

#ifdef __APPLE__

namespace {

int system_number(const std::string& key) {
  int number = 0;
  size_t size = sizeof number;
  sysctlbyname(key.c_str(), &number, &size, nullptr, 0);
  return number;
}

std::string system_text(const std::string& key) {
  std::array<char, 128> text{};
  size_t size = text.size() - 1;
  sysctlbyname(key.c_str(), text.data(), &size, nullptr, 0);
  return text.data();
}

}  // namespace

int available_cores() {
  std::vector<CoreLevel> levels;
  for (int level = 0; level < system_number("hw.nperflevels"); ++level) {
    const std::string key = "hw.perflevel" + std::to_string(level);
    levels.push_back({system_text(key + ".name"), system_number(key + ".physicalcpu")});
  }
  const int fast = fast_cores(levels);
  return fast > 0 ? fast : static_cast<int>(std::thread::hardware_concurrency());
}

std::string processor_name() { return system_text("machdep.cpu.brand_string"); }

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
