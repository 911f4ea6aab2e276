#pragma once

#include "graph/ops.h"

namespace posescope {

/// Says which real numbers a tensor's integers stand for: (integer − zero point) × scale.
struct Quantization {
  /// There is one of each for the whole tensor, or for each place along `axis`.
  std::vector<float> scales{1}, zero_points{0};
  int64_t axis = 0;
  float least = -INFINITY, most = INFINITY;  // These bound the integers.
  bool ties_away = false;                    // A tie goes away from zero, and not to the even integer.

  /// Sets the bounds to those of an integer of this type, or of only so many of its bits.
  void set_range(DType type, int64_t bits = 0);
  /// Returns what the quantization does to real numbers. Fails unless there is one scale for the whole tensor.
  Quantize rounding() const;
  /// Returns float32.
  Tensor real_numbers(const Tensor& integers) const;

  bool operator==(const Quantization&) const = default;
};

/// Expands integers of four bits, which both formats pack two to a byte with the first in the low half.
Tensor unpack_nibbles(std::string_view packed, DType type, const Shape& shape);

}  // namespace posescope
