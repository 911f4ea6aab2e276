#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <string_view>

namespace posescope {

enum class DType { f16, bf16, f32, f64, i8, i16, i32, i64, u8, u16, u32, u64, boolean };

enum class Kind { floating, brain_floating, signed_integer, unsigned_integer, boolean };

struct DTypeInfo {
  DType type;
  std::string_view name, short_name;
  Kind kind;
  int64_t size;
};

const DTypeInfo& info(DType type);
DType dtype_of(Kind kind, int64_t bits);

inline bool is_real(DType type) { return info(type).kind == Kind::floating || info(type).kind == Kind::brain_floating; }

/// Takes "float32" or "f32", in any case.
DType parse_dtype(std::string_view name);

constexpr float largest_half = 65504, least_normal_half = 0x1p-14F;

struct Half {
  uint16_t bits;

  /// Rounds to the nearest, ties to even.
  static Half from(float value) {
    const auto sign = static_cast<uint16_t>(std::bit_cast<uint32_t>(value) >> 16 & 0x8000);
    const float size = std::fabs(value);
    const auto raw = std::bit_cast<uint32_t>(size);
    uint32_t rest = (raw - (112U << 23) + 0xfff + (raw >> 13 & 1)) >> 13;
    // Next to 0.5, a float's last bit is worth 2^-24, as a subnormal half's is.
    if (size < 0x1p-14F) rest = std::bit_cast<uint32_t>(size + 0.5F) & 0x7ff;
    if (!(size < 65520)) rest = std::isnan(size) ? 0x7e00 : 0x7c00;
    return {static_cast<uint16_t>(sign | rest)};
  }

  explicit operator float() const {
    const uint32_t rest = bits & 0x7fffU;
    float size = std::bit_cast<float>((rest << 13) + ((rest >= 0x7c00 ? 224U : 112U) << 23));
    if (rest < 0x400) size = static_cast<float>(rest) * 0x1p-24F;
    return std::bit_cast<float>(std::bit_cast<uint32_t>(size) | (bits & 0x8000U) << 16);
  }
};

struct BrainFloat {
  uint16_t bits;

  static BrainFloat from(float value) {
    const auto raw = std::bit_cast<uint32_t>(value);
    return {static_cast<uint16_t>(std::isnan(value) ? 0x7fc0 : (raw + 0x7fff + (raw >> 16 & 1)) >> 16)};
  }

  explicit operator float() const { return std::bit_cast<float>(uint32_t{bits} << 16); }
};

}  // namespace posescope
