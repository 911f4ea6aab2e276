#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>

// These are the layouts of layers in int8 and bfloat16. The inputs of a wide linear layer come in blocks. Each block
// has its own int8 scales, so that an outlier spoils only its own block.
namespace posescope::cpu {

enum class Encoding { int8, narrow_int8, bfloat16 };

constexpr int64_t block_inputs = 128, bf16_inputs = 32;  // A layer's depth is a multiple of these.
constexpr int64_t reduced_panel_vectors = 2;

/// A kernel may read this many rows past the last.
constexpr int64_t spare_rows = 32;

/// A panel is rows of four bytes a column: the bias, and then pairs of bfloat16 weights, or int8 blocks. Such a
/// block is these three rows, and then groups of four weights.
enum Int8Row : int64_t { scale_row, total_row, half_totals_row, first_group_row };
constexpr int64_t int8_block_rows = first_group_row + block_inputs / 4;

/// Returns where a block's input lies among its bytes. A group takes the same element of four vectors, which needs no
/// shuffles.
constexpr int64_t int8_place(int64_t input, int64_t vector_width) {
  return input / (4 * vector_width) * 4 * vector_width + input % vector_width * 4 + input / vector_width % 4;
}

/// A row of int8 inputs is its bytes, and then one of these per block.
struct Scaling {
  float scale, offset;  // An input is byte × scale + offset. In `narrow_int8` it is (byte − centre) × scale + offset.
  int16_t minus_centre[2];
};

/// Without a dot-product instruction, widening to 32 bits costs as much as multiplying. So `narrow_int8` sums each half
/// of a block (the first or last two of every group) in 16 bits. That may wrap on the way, but by Cauchy and Schwarz
/// the total fits if the halves' lengths, as vectors of centred inputs and of weights, stay within these.
constexpr float longest_inputs = 200, longest_weights = 163;
static_assert(longest_inputs * longest_weights <= INT16_MAX);

/// Rounding can add this much to the length of half a block.
constexpr float rounding_length = 4.01F;

/// Rounds a column's weights to whole steps, and calls `keep(k, whole)` for each. Returns the scale that fits the
/// rounded weights best, which is NaN if a weight was.
template <class Keep>
float round_to_bytes(std::span<const float> weights, float step, const Keep& keep) {
  float squares = 0, products = 0;
  for (int64_t k = 0; k < std::ssize(weights); ++k) {
    const float steps = weights[k] / step;
    const auto whole = static_cast<int8_t>(std::isnan(steps) ? 0 : steps + std::copysign(0.5F, steps));
    keep(k, whole);
    squares += static_cast<float>(whole * whole);
    products += static_cast<float>(whole) * weights[k];
  }
  return products / std::max(squares, 1.0F);
}

/// A convolution's panel is these three rows, and then groups of four bytes of weights. In 8 bits it has one scale for
/// each column. In bfloat16 only the biases count.
struct BandPanel {
  enum Row : int64_t { biases, scales, totals, first_group };
};

/// An input of such a convolution is (byte − zero) × scale.
struct ByteScale {
  float scale = 1;
  int32_t zero = 0;
};

// x86 multiplies signed weights by unsigned inputs, and Arm by signed ones.
#ifdef __x86_64__
using InputByte = uint8_t;
#else
using InputByte = int8_t;
#endif

}  // namespace posescope::cpu
