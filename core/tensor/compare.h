#pragma once

#include "tensor/tensor.h"

namespace posescope {

/// How far B is from A. Where either is NaN or infinite, the error is infinite, so no limit is met.
struct Difference {
  int64_t elements = 0;
  int64_t mismatches = 0;  // past the tolerance
  int64_t not_finite = 0;
  double max_abs = 0;
  double squared_error = 0, squared_a = 0;  // sums
  double largest_a = 0, largest_b = 0;      // magnitudes
  Shape worst;                              // the index of `max_abs`
  double worst_a = 0, worst_b = 0;

  double mean_squared() const;

  /// The length of the error over the length of A.
  double relative() const;

  /// Takes in the comparison of further elements.
  void add(const Difference& other);
};

Difference compare(const Tensor& a, const Tensor& b, double tolerance = 0);

/// Of the finite elements.
struct Statistics {
  double least = INFINITY, most = -INFINITY, mean = 0, deviation = 0;
  int64_t not_finite = 0;
};

Statistics statistics(const Tensor& tensor);

/// For dense float32. It is quick enough for every run of a network.
bool all_finite(const Tensor& tensor);

}  // namespace posescope
