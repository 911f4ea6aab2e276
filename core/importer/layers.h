#pragma once

#include "importer/builder.h"

// These layers are in both formats, and need more than one of the graph's operators. Their pictures are
// [1, channels, height, width], and a file with the channels last gives a transposed view.
namespace posescope {

/// Sizes, strides and paddings are held to this before any sum is made of them.
constexpr int64_t largest_layer_setting = 1 << 14;

void require_picture(const Operand& x);

/// Returns the weights [out, in, height, width] with zeros between their taps.
Tensor dilated(Builder& build, const Tensor& weights, const Shape& by);

/// Takes weights [out, in / groups, height, width].
Operand convolved(Builder& build, const Operand& x, Conv op, const Tensor& weights, const Tensor& bias, int64_t groups);

/// Takes weights [in, out / groups, height, width]. `trim` is taken off the whole result, and may be negative.
Operand deconvolved(Builder& build, const Operand& x, const Tensor& weights, const Tensor& bias, int64_t stride,
                    const Padding& trim, int64_t groups);

/// A window at the edge gives the mean of what it holds of the picture, and of so much of the padding as is `counted`.
Operand average_pooled(Builder& build, const Operand& x, const Conv& op, const Shape& window, const Padding& counted);

/// Multiplies matrices, or stacks of them.
Operand product(Builder& build, const Operand& a, const Operand& b);

/// Repeats each axis as a whole, up to the shape.
Operand tiled(Builder& build, Operand x, const Shape& shape);
/// Repeats each axis as a whole, as often as its count says.
Operand tiled_by(Builder& build, const Operand& x, Shape counts);
/// Repeats the operand as NumPy would, beside an array of this shape.
Operand broadcast_to(Builder& build, const Operand& x, const Shape& beside);
/// Returns the operand with all axes from `first` on as one.
Operand flattened_from(Builder& build, const Operand& x, int64_t first);
/// Slices one axis as Python does.
Operand strided_slice(Builder& build, const Operand& x, int64_t axis, int64_t start, int64_t end, int64_t stride);
/// Picks along one axis. The axes of `places` take its place.
Operand picked(Builder& build, const Operand& x, int64_t axis, const Operand& places);

}  // namespace posescope
