#include "backends/cpu/kernels/extensions.h"

#if defined(__x86_64__)
#include <cpuid.h>
#endif
#if defined(__linux__)
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>
#endif

namespace posescope::cpu {
namespace {

#if defined(__x86_64__)

/// Linux lets a process use the tile registers only once it has asked: see its Documentation/arch/x86/xstate.rst.
bool tiles_allowed() {
#ifdef __linux__
  constexpr int request_permission = 0x1023, tile_data = 18;
  return syscall(SYS_arch_prctl, request_permission, tile_data) == 0;
#else
  return false;
#endif
}

/// The bits are those of CPUID's leaf 7, in Intel's Software Developer's Manual.
Extensions detect() {
  unsigned ecx = 0, edx = 0, second_eax = 0, unused = 0;
  __get_cpuid_count(7, 0, &unused, &unused, &ecx, &edx);
  __get_cpuid_count(7, 1, &second_eax, &unused, &unused, &unused);
  const auto has = [](unsigned bits, int bit) { return (bits >> bit & 1) != 0; };
  return {.avx2_vnni = has(second_eax, 4),
          .avx512_vnni = has(ecx, 11),
          .avx512_bf16 = has(second_eax, 5),
          .amx = has(second_eax, 5) && has(edx, 22) && has(edx, 24) && has(edx, 25) && tiles_allowed(),
          .slow_bf16 = __builtin_cpu_is("intel") != 0};
}

#elif defined(__aarch64__) && defined(__APPLE__)
Extensions detect() { return {.arm_dot = true}; }  // Every Mac since the M1 has the dot product.
#elif defined(__aarch64__)
Extensions detect() { return {.arm_dot = (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0}; }
#else
Extensions detect() { return {}; }
#endif

}  // namespace

const Extensions& extensions() {
  static const Extensions found = detect();
  return found;
}

}  // namespace posescope::cpu
