#pragma once

#include <cstdint>

namespace posescope::cpu {

/// Holds the instructions that Highway does not look for, where both the processor and the system allow them.
struct Extensions {
  bool avx2_vnni = false, avx512_vnni = false, avx512_bf16 = false, amx = false, arm_dot = false;
  bool slow_bf16 = false;  // On Intel's processors, AVX512-BF16 is no faster than float32.
};

const Extensions& extensions();

/// Holds what AMX's `ldtilecfg` takes: all eight tile registers as 16 rows of 64 bytes.
struct alignas(64) TileShapes {
  uint8_t palette = 1, reserved[15] = {};
  uint16_t bytes[16] = {64, 64, 64, 64, 64, 64, 64, 64};
  uint8_t rows[16] = {16, 16, 16, 16, 16, 16, 16, 16};
};
inline constexpr TileShapes whole_tiles;

}  // namespace posescope::cpu
