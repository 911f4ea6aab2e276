#pragma once

#include "importer/builder.h"

// These layers are in both formats, and need more than one of the graph's operators. Their pictures are
// [1, channels, height, width], and a file with the channels last gives a transposed view.
namespace posescope {

/// Sizes, strides and paddings are held to this before any sum is made of them.
constexpr int64_t largest_layer_setting = 1 << 14;

/// Returns the weights [out, in, height, width] with zeros between their taps.
Tensor dilated(Builder& build, const Tensor& weights, const Shape& by);

/// Takes weights [out, in / groups, height, width].
Operand convolved(Builder& build, const Operand& x, Conv op, const Tensor& weights, const Tensor& bias, int64_t groups);

/// Takes weights [in, out / groups, height, width]. `trim` is taken off the whole result, and may be negative.
Operand deconvolved(Builder& build, const Operand& x, const Tensor& weights, const Tensor& bias, int64_t stride,
                    const Padding& trim, int64_t groups);

/// Without `counts_padding`, a window at the edge gives the mean of what it holds of the picture.
Operand average_pooled(Builder& build, const Operand& x, const Conv& op, const Shape& window, bool counts_padding);

/// Each list holds the source of each row or column. Between whole numbers, the two neighbours are blended.
Operand resampled(Builder& build, const Operand& x, const std::vector<double>& rows,
                  const std::vector<double>& columns);

/// Multiplies matrices, or stacks of them.
Operand product(Builder& build, const Operand& a, const Operand& b);

/// Adds this many zeros before and after each axis.
Operand zero_padded(Builder& build, Operand x, const Shape& before, const Shape& after);
/// Repeats each axis as a whole, up to the shape.
Operand tiled(Builder& build, Operand x, const Shape& shape);
/// Repeats each axis as a whole, as often as its count says.
Operand tiled_by(Builder& build, const Operand& x, Shape counts);
/// Slices one axis as Python does.
Operand strided_slice(Builder& build, const Operand& x, int64_t axis, int64_t start, int64_t end, int64_t stride);
/// Picks along one axis. The axes of `places` take its place.
Operand picked(Builder& build, const Operand& x, int64_t axis, const Operand& places);

Operand leaky_relu(Builder& build, const Operand& x, const Operand& slope);
Operand hard_swish(Builder& build, const Operand& x);
Operand hyperbolic_tangent(Builder& build, const Operand& x);

}  // namespace posescope
