// Highway compiles this file once per instruction set.
#include "backends/cpu/kernels/kernels.h"

#include <cstring>

#include "backends/cpu/kernels/extensions.h"
#ifdef __APPLE__
#include "backends/cpu/convolutions/blas.h"
#endif

// clang-format off
#include "base/vector_targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/kernels/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// clang-format on

#define UNROLLED _Pragma("GCC unroll 32")
#define X86_VECTORS (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2)
#define ARM_VECTORS (HWY_ARCH_ARM_A64 && HWY_TARGET < HWY_EMU128)

HWY_BEFORE_NAMESPACE();
namespace posescope::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

#include "backends/cpu/kernels/epilogue-inl.h"
// Each group needs those above it.
#include "backends/cpu/kernels/copies-inl.h"
#include "backends/cpu/kernels/depthwise-inl.h"
#include "backends/cpu/kernels/gemm-inl.h"
#include "backends/cpu/kernels/rows-inl.h"
#include "backends/cpu/kernels/winograd-inl.h"
#if X86_VECTORS || ARM_VECTORS
#include "backends/cpu/kernels/reduced-inl.h"
//
#include "backends/cpu/kernels/int8-inl.h"
//
#include "backends/cpu/kernels/band_convolution-inl.h"
#endif
#if X86_VECTORS && HWY_TARGET <= HWY_AVX3
#include "backends/cpu/kernels/amx-inl.h"
#include "backends/cpu/kernels/bf16-inl.h"
#endif

void add_sets(Precision precision, std::vector<Kernels>* sets) {
  std::string name = "plain";
  if (X86_VECTORS) name = HWY_TARGET == HWY_AVX3 ? "AVX-512" : "AVX2";
  if (ARM_VECTORS) name = "NEON";
  const Kernels plain{
      name,    vector_width,     gemm,  depthwise, epilogue_row, im2col, winograd_inputs, winograd_outputs, pick_rows,
      stretch, interleave_three, prelu, quantize,  layer_norm,   softmax};
  if (precision == Precision::float32 || precision == Precision::float16) {
#ifdef __APPLE__
    if (precision == Precision::float32 && sets->empty()) {
      sets->emplace_back(plain).name += " and Accelerate";
      sets->back().blas = gemm_blas;
    }
#endif
    sets->push_back(plain);
    return;
  }

  [[maybe_unused]] const Extensions& has = extensions();
  std::optional<ReducedKernels> attention;
  [[maybe_unused]] const auto offer = [&](bool present, std::string_view suffix, const ReducedKernels& reduced,
                                          const std::optional<BandKernels>& bands = {}) {
    const bool bf16 = reduced.encoding == Encoding::bfloat16;
    if (present && bf16 && reduced.gains && !attention) attention = reduced;
    if (!present || bf16 != (precision == Precision::bfloat16)) return;
    Kernels& set = sets->emplace_back(plain);
    set.name += suffix;
    set.reduced = reduced;
    set.bands = bands;
    set.attention = bf16 ? reduced : attention;
  };
#if X86_VECTORS || ARM_VECTORS
  const BandKernels dot_products{1, fit_bytes, encode_bytes, convolve_band<ByteDotProducts>};
#endif
#if X86_VECTORS
#if HWY_TARGET <= HWY_AVX3
  offer(has.amx, " and AMX", {Encoding::bfloat16, encode_bf16, gemm_bf16_amx});
  offer(has.avx512_bf16, " and BF16", {Encoding::bfloat16, encode_bf16, gemm_bf16, !has.slow_bf16},
        BandKernels{2, nullptr, encode_bf16_line, convolve_band<Bf16Sums>});
  offer(has.amx, " and AMX", {Encoding::int8, encode_int8<Encoding::int8>, gemm_int8_amx}, dot_products);
#endif
  offer(vector_width == 16 ? has.avx512_vnni : has.avx2_vnni, " and VNNI",
        {Encoding::int8, encode_int8<Encoding::int8>, gemm_int8<DotProducts>}, dot_products);
  offer(true, "", {Encoding::narrow_int8, encode_int8<Encoding::narrow_int8>, gemm_int8<NarrowSums>},
        BandKernels{1, fit_bytes, encode_bytes, convolve_band<ByteNarrowSums>, true});
#elif ARM_VECTORS
  offer(has.arm_dot, " and dot product", {Encoding::int8, encode_int8<Encoding::int8>, gemm_int8<DotProducts>},
        dot_products);
#endif
}

/// Highway's dispatch can be called, but not every release lets its address be taken.
auto address_of_add_sets() { return &add_sets; }

}  // namespace posescope::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace posescope::cpu {

HWY_EXPORT(address_of_add_sets);

std::vector<Kernels> executable_kernels(Precision precision) {
  static const auto targets = [] {
    std::vector<void (*)(Precision, std::vector<Kernels>*)> found;
    for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
      hwy::GetChosenTarget().Update(target);
      found.push_back(HWY_DYNAMIC_DISPATCH(address_of_add_sets)());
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
