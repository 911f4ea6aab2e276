#include <algorithm>

#include "importer/functions.h"
#include "importer/padding.h"
#include "importer/resampling.h"
#include "tflite/operators.h"

namespace posescope::tflite {
namespace {

using enum Combine::Kind;

Operand planar(const Call& call, size_t input = 0) {
  if (call[input].rank() != 4) fail("only pictures are supported, not shape {}", to_string(call[input].shape));
  return call.build.transposed(call[input], channels_first);
}

Operand interleaved(const Call& call, const Operand& picture) { return call.build.transposed(picture, channels_last); }

/// Returns the weights [out, height, width, in] with their axes in this order.
Tensor kernel(const Call& call, const Shape& order) {
  if (!call[1].constant || call[1].rank() != 4 || count(call[1].shape) == 0)
    fail("its weights must be constant, with four axes");
  return call[1].constant.permuted(order);
}

Tensor bias(const Call& call, size_t input, int64_t size) {
  call.build.spend(size);
  if (call.has(input) && !call[input].constant) fail("its bias must be constant");
  return call.has(input) ? call[input].constant.repeated({size}) : Tensor::zeros(DType::f32, {size});
}

/// Returns the stride and padding of a window that slides over a picture of this height and width.
template <class Options>
Conv window(const Options& options, const Shape& picture, const Shape& size) {
  const int64_t stride = options.stride_x();
  if (stride < 1 || stride > largest_layer_setting || stride != options.stride_y())
    fail("strides {} and {} are not supported", stride, options.stride_y());
  const auto total = [&](size_t axis) {
    if (options.valid() != 0) return int64_t{0};
    return std::max<int64_t>(0, (picture[axis] - 1) / stride * stride + size[axis] - picture[axis]);
  };
  const int64_t rows = total(0), columns = total(1);
  return {stride, {rows / 2, columns / 2, rows - rows / 2, columns - columns / 2}};
}

template <class Options>
Operand convolution(const Call& call, const Options& options, const Shape& order) {
  const Operand x = planar(call);
  const Tensor w = dilated(call.build, kernel(call, order), {options.dilation_y(), options.dilation_x()});
  Conv op = window(options, {x.shape[2], x.shape[3]}, {w.shape[2], w.shape[3]});
  // The two usual activations stay part of the convolution, so that the layer is one in every report.
  if (options.activation() == 1) op.activation = Activation::relu;
  if (options.activation() == 3) op.activation = Activation::relu6;
  const Operand sums =
      interleaved(call, convolved(call.build, x, op, w, bias(call, 2, w.shape[0]), x.shape[1] / w.shape[1]));
  return op.activation == Activation::none ? with_activation(call.build, options.activation(), sums) : sums;
}

Operand transposed_convolution(const Call& call) {
  const auto& options = required(call.op.options_as_TransposeConvOptions());
  const Shape shape = call.integers(0);
  if (shape.size() != 4 || count(shape) == 0) fail("its output must be a picture");
  const Operand x = planar(call, 2);
  const Tensor w = kernel(call, {3, 0, 1, 2});
  const Conv op = window(options, {shape[1], shape[2]}, {w.shape[2], w.shape[3]});
  const auto excess = [&](size_t axis) { return (x.shape[axis] - 1) * op.stride + w.shape[axis] - shape[axis - 1]; };
  const Padding trim{op.padding.top, op.padding.left, excess(2) - op.padding.top, excess(3) - op.padding.left};
  const Operand sums = deconvolved(call.build, x, w, bias(call, 3, w.shape[1]), op.stride, trim, 1);
  return with_activation(call.build, options.activation(), interleaved(call, sums));
}

auto pooling(bool averages) {
  return [=](const Call& call) {
    const auto& options = required(call.op.options_as_PoolOptions());
    const Operand x = planar(call);
    const Shape size{options.height(), options.width()};
    const Conv op = window(options, {x.shape[2], x.shape[3]}, size);
    if (!averages && size[0] != size[1]) fail("only a square window is supported");
    const Operand pooled = averages ? average_pooled(call.build, x, op, size, {})
                                    : max_pooled(call.build, x, {size[0], op.stride, op.padding});
    return with_activation(call.build, options.activation(), interleaved(call, pooled));
  };
}

template <class Options>
Operand resize(const Call& call, const Options& options, bool nearest) {
  const Operand x = planar(call);
  const Shape size = call.integers(1);
  if (size.size() != 2 || std::ranges::min(size) < 1 || std::ranges::max(size) > largest_layer_setting)
    fail("a size of {:.60} is not supported", to_string(size));
  Sources sources;
  for (size_t axis = 0; axis < 2; ++axis) {
    const int64_t inset = options.align_corners() && size[axis] > 1 ? 1 : 0;
    const double from = static_cast<double>(x.shape[2 + axis] - inset), to = static_cast<double>(size[axis] - inset),
                 half = options.half_pixel_centers() ? 0.5 : 0;
    for (const int64_t place : in_order(size[axis])) {
      const double at = (static_cast<double>(place) + half) * from / to;
      const double whole = options.align_corners() ? std::round(at) : std::floor(at);
      sources[axis].push_back(nearest ? whole : at - half);
    }
  }
  return interleaved(call, resampled(call.build, x, sources));
}

/// Converters also write a product of two computed matrices so.
Operand fully_connected(const Call& call) {
  const auto& options = required(call.op.options_as_DenseOptions());
  Builder& build = call.build;
  if (call[1].rank() != 2 || count(call[1].shape) == 0 || options.shuffled() != 0)
    fail("its weights must be a plain matrix");
  const int64_t depth = call[1].shape[1];
  const bool has_rows = call[0].rank() > 1 && call[0].shape.back() == depth;
  const Operand rows = has_rows ? call[0] : build.reshaped(call[0], {count(call[0].shape) / depth, depth});
  Operand sums = product(build, rows, build.transposed(call[1], {1, 0}));
  if (call.has(2)) sums = build.combined(add, sums, call[2]);
  return build.reshaped_as_stated(with_activation(build, options.activation(), sums), call.shape);
}

Operand batch_matmul(const Call& call) {
  const auto* options = call.op.options_as_MatMulOptions();
  const auto matrix = [&](size_t input, bool transposed) {
    Shape axes = in_order(call[input].rank());
    if (transposed && axes.size() > 1) std::swap(axes[axes.size() - 2], axes.back());
    return call.build.transposed(call[input], axes);
  };
  return product(call.build, matrix(0, options != nullptr && options->transpose_a()),
                 matrix(1, options != nullptr && options->transpose_b()));
}

template <class Options>
auto combining(Combine::Kind kind) {
  return [=](const Call& call) {
    const Options* options = call.op.options_as<Options>();
    return with_activation(call.build, options != nullptr ? options->activation() : 0,
                           call.build.combined(kind, call[0], call[1]));
  };
}

auto activating(Activation activation) {
  return [=](const Call& call) { return call.build.activated(activation, call[0]); };
}

/// The stated shape says whether the axes stay.
auto reducing(Reduce::Kind kind) {
  return [=](const Call& call) {
    Operand x = call[0];
    for (const int64_t axis : call.integers(1)) x = call.build.reduced(kind, x, x.axis(axis));
    return call.build.reshaped_as_stated(x, call.shape);
  };
}

Operand softmax(const Call& call) {
  const float beta = required(call.op.options_as_SoftmaxOptions()).beta();
  const Operand x = beta == 1 ? call[0] : call.build.combined(multiply, call[0], number(beta));
  return call.build.along(x.axis(-1), Softmax{}, x);
}

Operand gelu(const Call& call) {
  const auto* options = call.op.options_as_GeluOptions();
  if (options != nullptr && options->approximate()) return approximate_gelu(call.build, call[0]);
  return call.build.activated(Activation::gelu, call[0]);
}

Operand squared_difference(const Call& call) {
  const Operand difference = call.build.combined(subtract, call[0], call[1]);
  return call.build.combined(multiply, difference, difference);
}

Operand leaky(const Call& call) {
  return leaky_relu(call.build, call[0], number(required(call.op.options_as_LeakyReluOptions()).alpha()));
}

Operand clamped(Builder& build, const Operand& x, float least, float most) {
  return build.combined(minimum, build.combined(maximum, x, number(least)), number(most));
}

}  // namespace

Operand with_activation(Builder& build, int code, const Operand& x) {
  switch (code) {
    case 0: return x;
    case 1: return build.activated(Activation::relu, x);
    case 2: return clamped(build, x, -1, 1);
    case 3: return build.activated(Activation::relu6, x);
    case 4: return hyperbolic_tangent(build, x);
    default: fail("its fused activation is not supported");
  }
}

Operators arithmetic_operators() {
  // Every operand holds real numbers already, and the reader rounds each quantized result.
  const auto unchanged = [](const Call& call) { return call[0]; };
  return {
      {"QUANTIZE", unchanged},
      {"DEQUANTIZE", unchanged},
      {"DENSIFY", unchanged},
      {"CAST", unchanged},
      {"CONV_2D",
       [](const Call& call) { return convolution(call, required(call.op.options_as_ConvOptions()), channels_first); }},
      {"DEPTHWISE_CONV_2D",
       [](const Call& call) {
         return convolution(call, required(call.op.options_as_DepthwiseOptions()), {3, 0, 1, 2});
       }},
      {"TRANSPOSE_CONV", transposed_convolution},
      {"MAX_POOL_2D", pooling(false)},
      {"AVERAGE_POOL_2D", pooling(true)},
      {"RESIZE_BILINEAR",
       [](const Call& call) { return resize(call, required(call.op.options_as_ResizeOptions()), false); }},
      {"RESIZE_NEAREST_NEIGHBOR",
       [](const Call& call) { return resize(call, required(call.op.options_as_NearestOptions()), true); }},
      {"FULLY_CONNECTED", fully_connected},
      {"BATCH_MATMUL", batch_matmul},
      {"ADD", combining<AddOptions>(add)},
      {"SUB", combining<SubOptions>(subtract)},
      {"MUL", combining<MulOptions>(multiply)},
      {"DIV", combining<DivOptions>(divide)},
      {"MAXIMUM", [](const Call& call) { return call.build.combined(maximum, call[0], call[1]); }},
      {"MINIMUM", [](const Call& call) { return call.build.combined(minimum, call[0], call[1]); }},
      {"NEG", [](const Call& call) { return call.build.combined(multiply, call[0], number(-1)); }},
      {"SQUARE", [](const Call& call) { return call.build.combined(multiply, call[0], call[0]); }},
      {"SQUARED_DIFFERENCE", squared_difference},
      {"RSQRT",
       [](const Call& call) {
         return call.build.combined(divide, number(1), call.build.activated(Activation::sqrt, call[0]));
       }},
      {"LOGISTIC", activating(Activation::sigmoid)},
      {"RELU", activating(Activation::relu)},
      {"RELU6", activating(Activation::relu6)},
      {"RELU_N1_TO_1", [](const Call& call) { return clamped(call.build, call[0], -1, 1); }},
      {"RELU_0_TO_1", [](const Call& call) { return clamped(call.build, call[0], 0, 1); }},
      {"EXP", activating(Activation::exp)},
      {"SQRT", activating(Activation::sqrt)},
      {"ABS", activating(Activation::abs)},
      {"LOG", activating(Activation::log)},
      {"SIN", activating(Activation::sin)},
      {"COS", activating(Activation::cos)},
      {"ELU", [](const Call& call) { return elu(call.build, call[0], 1); }},
      {"TANH", [](const Call& call) { return hyperbolic_tangent(call.build, call[0]); }},
      {"HARD_SWISH", [](const Call& call) { return hard_swish(call.build, call[0]); }},
      {"PRELU", [](const Call& call) { return leaky_relu(call.build, call[0], call[1]); }},
      {"LEAKY_RELU", leaky},
      {"GELU", gelu},
      {"SOFTMAX", softmax},
      {"MEAN", reducing(Reduce::Kind::mean)},
      {"SUM", reducing(Reduce::Kind::sum)},
      {"REDUCE_MAX", reducing(Reduce::Kind::maximum)}};
}

}  // namespace posescope::tflite
