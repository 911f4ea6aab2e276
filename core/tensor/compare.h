#pragma once

#include "tensor/tensor.h"

namespace posescope {

/// Says how far B is from A. Where either is NaN or infinite, the error is infinite, so no limit is met.
struct Difference {
  int64_t elements = 0;
  int64_t mismatches = 0;  // These elements differ by more than the tolerance.
  int64_t not_finite = 0;
  double max_abs = 0;
  double squared_error = 0, squared_a = 0;  // These are sums over the elements.
  double largest_a = 0, largest_b = 0;      // These are magnitudes.
  Shape worst;                              // This is the index of `max_abs`.
  double worst_a = 0, worst_b = 0;

  double mean_squared() const;

  /// Returns the length of the error over the length of A.
  double relative() const;

  /// Takes in the comparison of further elements.
  void add(const Difference& other);
};

Difference compare(const Tensor& a, const Tensor& b, double tolerance = 0);

/// The statistics are of a tensor's finite elements.
struct Statistics {
  double least = INFINITY, most = -INFINITY, mean = 0, deviation = 0;
  int64_t not_finite = 0;
};

Statistics statistics(const Tensor& tensor);

/// Checks a dense float32 tensor, quickly enough for every run of a network.
bool all_finite(const Tensor& tensor);

}  // namespace posescope
