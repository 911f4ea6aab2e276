#pragma once

namespace posescope::cpu {

/// The instructions that Highway does not look for, where both the processor and the system allow them.
struct Extensions {
  bool avx2_vnni = false, avx512_vnni = false, avx512_bf16 = false, amx = false, arm_dot = false;
  bool slow_bf16 = false;  // on Intel's processors, AVX512-BF16 is no faster than float32
};

const Extensions& extensions();

}  // namespace posescope::cpu
