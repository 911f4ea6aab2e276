// Prints as JSON how many billions of operations two threads do in a second, for each number format, when nothing is
// loaded or stored. No kernel can pass these. It knows x86-64 only.
#include <fmt/core.h>
#include <future>
#include <map>

#include "backends/cpu/kernels/extensions.h"
#include "base/callbacks.h"
#include "base/json.h"

namespace {

#ifdef __x86_64__

/// `turn` does so many multiply-adds. The best of several short tries leaves out a host's interruptions.
template <class DeviceLock>
double rate_of(double products, const DeviceLock& turn) {
  constexpr int turns = 200'000;
  double best = 0;
  for (const double end = posescope::steady_seconds() + 0.3; posescope::steady_seconds() < end;) {
    const double start = posescope::steady_seconds();
    for (int i = 0; i < turns; ++i) turn();
    best = std::max(best, 2e-9 * products * turns / (posescope::steady_seconds() - start));
  }
  return best;
}

// Twelve sums in as many registers hide the instruction's latency.
#define TWELVE(code)                                                                                            \
  [] {                                                                                                          \
    asm volatile(".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11\n" code "\n.endr" ::                             \
                     : "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", \
                       "xmm11", "xmm13");                                                                       \
  }
#define FOUR_TILES(name) [] { asm volatile(".irp n, 0, 1, 2, 3\n" name " %tmm5, %tmm4, %tmm\\n\n.endr"); }

std::map<std::string, double> one_thread() {
  const posescope::cpu::Extensions& has = posescope::cpu::extensions();
  std::map<std::string, double> rates;
  const auto offer = [&](bool present, const char* format, double products, const auto& turn) {
    if (!present) return;
    asm volatile(".irp n, 14, 15\n vpxor %%xmm\\n, %%xmm\\n, %%xmm\\n\n.endr" ::: "xmm14", "xmm15");
    rates[format] = std::max(rates[format], rate_of(products, turn));
  };
  const bool avx2 = __builtin_cpu_supports("avx2") != 0, avx512 = __builtin_cpu_supports("avx512bw") != 0;
  offer(avx2, "float32", 12 * 8, TWELVE("vfmadd231ps %%ymm14, %%ymm15, %%ymm\\n"));
  offer(avx512, "float32", 12 * 16, TWELVE("vfmadd231ps %%zmm14, %%zmm15, %%zmm\\n"));
  offer(has.avx512_bf16, "bfloat16", 12 * 32, TWELVE("vdpbf16ps %%zmm14, %%zmm15, %%zmm\\n"));
  offer(avx2, "int8", 12 * 32, TWELVE("vpmaddubsw %%ymm14, %%ymm15, %%ymm13\n vpaddw %%ymm13, %%ymm\\n, %%ymm\\n"));
  offer(avx512, "int8", 12 * 64, TWELVE("vpmaddubsw %%zmm14, %%zmm15, %%zmm13\n vpaddw %%zmm13, %%zmm\\n, %%zmm\\n"));
  offer(has.avx2_vnni, "int8", 12 * 32, TWELVE("%{vex%} vpdpbusd %%ymm14, %%ymm15, %%ymm\\n"));
  offer(has.avx512_vnni, "int8", 12 * 64, TWELVE("vpdpbusd %%zmm14, %%zmm15, %%zmm\\n"));
  if (!has.amx) return rates;
  asm volatile("ldtilecfg %0" : : "m"(posescope::cpu::whole_tiles));
  offer(true, "bfloat16", 4 * 16 * 16 * 32, FOUR_TILES("tdpbf16ps"));
  offer(true, "int8", 4 * 16 * 16 * 64, FOUR_TILES("tdpbusd"));
  return rates;
}

#else
std::map<std::string, double> one_thread() { return {}; }
#endif

}  // namespace

int main() {
  auto other = std::async(std::launch::async, one_thread);
  std::map<std::string, double> rates = one_thread();
  for (const auto& [format, rate] : other.get()) rates[format] += rate;
  fmt::print("{}\n", posescope::to_text(posescope::OrderedJson(rates)));
}
