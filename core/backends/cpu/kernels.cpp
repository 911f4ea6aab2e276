// Highway compiles this file once per instruction set. Tiles are arrays of vectors, which rules out the scalable sets.
#include "backends/cpu/kernels.h"

#include <cstring>

// clang-format off
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include <hwy/contrib/math/math-inl.h>
// clang-format on

#define UNROLLED _Pragma("GCC unroll 32")

HWY_BEFORE_NAMESPACE();
namespace posescope::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

#include "backends/cpu/finish-inl.h"
// These need the one above.
#include "backends/cpu/depthwise-inl.h"
#include "backends/cpu/int8-inl.h"
#include "backends/cpu/product-inl.h"
#include "backends/cpu/rows-inl.h"

void describe(Kernels* kernels) {
  *kernels = {hwy::TargetName(HWY_TARGET),
              lanes,
              multiply,
              depthwise,
              finish_row,
              blend,
              layer_norm,
              softmax,
              quantize,
              multiply_int8};
}

}  // namespace posescope::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace posescope::cpu {

HWY_EXPORT(describe);

std::vector<Kernels> executable_kernels() {
  static const std::vector<Kernels> sets = [] {
    std::vector<Kernels> found;
    for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
      hwy::GetChosenTarget().Update(target);
      HWY_DYNAMIC_DISPATCH(describe)(&found.emplace_back());
    }
    hwy::GetChosenTarget().DeInit();
    return found;
  }();
  return sets;
}

}  // namespace posescope::cpu
#endif
