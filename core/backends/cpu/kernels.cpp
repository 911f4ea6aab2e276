// Highway compiles this file once per instruction set. Tiles are arrays of vectors, which rules out the scalable sets.
#include "backends/cpu/kernels.h"

#include <cstring>

#include "backends/cpu/extensions.h"
#ifdef __APPLE__
#include "backends/cpu/blas.h"
#endif

// clang-format off
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// clang-format on

#define UNROLLED _Pragma("GCC unroll 32")
#define X86_VECTORS (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2)
#define ARM_VECTORS (HWY_ARCH_ARM_A64 && HWY_TARGET < HWY_EMU128)

HWY_BEFORE_NAMESPACE();
namespace posescope::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

#include "backends/cpu/finish-inl.h"
// Each group needs those above it.
#include "backends/cpu/depthwise-inl.h"
#include "backends/cpu/product-inl.h"
#include "backends/cpu/rows-inl.h"
#if X86_VECTORS || ARM_VECTORS
#include "backends/cpu/reduced-inl.h"
//
#include "backends/cpu/int8-inl.h"
#endif
#if X86_VECTORS && HWY_TARGET <= HWY_AVX3
#include "backends/cpu/amx-inl.h"
#include "backends/cpu/bf16-inl.h"
#endif

void add_sets(Precision precision, std::vector<Kernels>* sets) {
  const std::string target = hwy::TargetName(HWY_TARGET), name = target == "AVX3" ? "AVX-512" : target;
  const Kernels plain{name, lanes, multiply, depthwise, finish_row, blend, layer_norm, softmax};
  if (precision == Precision::float32 || precision == Precision::float16) {
#ifdef __APPLE__
    if (precision == Precision::float32 && sets->empty()) {
      sets->emplace_back(plain).name += " and Accelerate";
      sets->back().blas = multiply_blas;
    }
#endif
    sets->push_back(plain);
    return;
  }

  [[maybe_unused]] const Extensions& has = extensions();
  [[maybe_unused]] const auto offer = [&](bool present, std::string_view suffix, const ReducedKernels& reduced) {
    if (!present || (reduced.encoding == Encoding::bfloat16) != (precision == Precision::bfloat16)) return;
    sets->emplace_back(plain).name += suffix;
    sets->back().reduced = reduced;
  };
#if X86_VECTORS
#if HWY_TARGET <= HWY_AVX3
  offer(has.amx, " and AMX", {Encoding::bfloat16, encode_bf16, multiply_bf16_amx});
  offer(has.avx512_bf16, " and BF16", {Encoding::bfloat16, encode_bf16, multiply_bf16, !has.slow_bf16});
  offer(has.amx, " and AMX", {Encoding::int8, encode_int8<Encoding::int8>, multiply_int8_amx});
#endif
  offer(lanes == 16 ? has.avx512_vnni : has.avx2_vnni, " and VNNI",
        {Encoding::int8, encode_int8<Encoding::int8>, multiply_int8<DotProducts>});
  offer(true, "", {Encoding::narrow_int8, encode_int8<Encoding::narrow_int8>, multiply_int8<NarrowSums>});
#elif ARM_VECTORS
  offer(has.arm_dot, " and dot product", {Encoding::int8, encode_int8<Encoding::int8>, multiply_int8<DotProducts>});
#endif
}

}  // namespace posescope::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace posescope::cpu {

HWY_EXPORT(add_sets);

std::vector<Kernels> executable_kernels(Precision precision) {
  static const auto targets = [] {
    std::vector<decltype(&HWY_STATIC_DISPATCH(add_sets))> found;
    for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
      hwy::GetChosenTarget().Update(target);
      found.push_back(&HWY_DYNAMIC_DISPATCH(add_sets));
    }
    hwy::GetChosenTarget().DeInit();
    return found;
  }();
  std::vector<Kernels> sets;
  for (const auto add : targets) add(precision, &sets);
  return sets;
}

}  // namespace posescope::cpu
#endif
