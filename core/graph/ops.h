#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <variant>

#include "tensor/tensor.h"

// These are the graph's operators. Activations are float32, and pictures are [1, height, width, channels]. A
// transformer's tokens are the pixels of such a picture, so its linear layers are 1×1 convolutions. backends/reference
// defines the arithmetic.
namespace posescope {

enum class Activation { none, relu, relu6, gelu, sigmoid, silu, hard_sigmoid, erf, exp, sqrt, abs, log, sin, cos };

struct Padding {
  int64_t top = 0, left = 0, bottom = 0, right = 0;
  bool operator==(const Padding&) const = default;
};

/// Takes x, weights [out, height, width, in] and bias [out]. Depthwise weights are [1, height, width, channels].
struct Conv {
  static constexpr std::string_view name = "conv";
  int64_t stride = 1;
  Padding padding{};
  bool depthwise = false;
  Activation activation = Activation::none;

  /// Tells whether a window of this size takes each pixel alone.
  bool is_pointwise(int64_t height, int64_t width) const {
    return height * width == 1 && stride == 1 && padding == Padding{};
  }
};

/// Takes x, weights [out, size, size, in] and bias [out].
struct ConvTranspose {
  static constexpr std::string_view name = "conv_transpose";
  int64_t stride = 1, padding = 0;
};

/// Takes patches [1, height, width, size × size × out] and bias [out]. Lays each pixel's patch on the output, as a
/// transposed convolution does after its products. Only rewrites make it.
struct OverlapAdd {
  static constexpr std::string_view name = "overlap_add";
  int64_t size = 1, stride = 1, padding = 0;
};

/// Takes two values of one shape.
struct Add {
  static constexpr std::string_view name = "add";
  Activation activation = Activation::none;
};

/// Takes two values of one rank. An axis of length 1 is repeated to fit the other value.
struct Combine {
  static constexpr std::string_view name = "combine";
  enum class Kind { add, subtract, multiply, divide, maximum, minimum } kind;
};

struct Activate {
  static constexpr std::string_view name = "activation";
  Activation activation = Activation::none;
};

/// Rounds to the nearest multiple of `step`, ties to even, and holds the result within the bounds. That is what a
/// quantized tensor does to real numbers. With a step of 0 it only holds them.
struct Quantize {
  static constexpr std::string_view name = "quantize";
  float step = 0, least = -INFINITY, most = INFINITY;
  /// A count of steps first moves this far from zero. That sends ties away from zero, even those that floating point
  /// has just missed.
  float nudge = 0;

  float operator()(float x) const {
    if (step == 0) return std::clamp(x, least, most);
    const float steps = x / step;
    return std::clamp(std::nearbyint(steps + std::clamp(steps, -nudge, nudge)) * step, least, most);
  }
};

/// Takes x and slopes [channels]. Multiplies what is below zero by its channel's slope.
struct Prelu {
  static constexpr std::string_view name = "prelu";
};

/// Pads a picture with zeros.
struct Pad {
  static constexpr std::string_view name = "pad";
  Padding padding;
};

struct MaxPool {
  static constexpr std::string_view name = "max_pool";
  int64_t size = 2, stride = 2;
  Padding padding{};
};

struct Resize {
  static constexpr std::string_view name = "resize";
  int64_t height, width;

  /// The first two are bilinear, as PyTorch's `align_corners` False and True. `repeat` takes whole factors only.
  enum class Mode { half_pixel, corners, repeat } mode = Mode::half_pixel;
};

/// The order is TensorFlow's, in which the channel varies fastest.
struct DepthToSpace {
  static constexpr std::string_view name = "depth_to_space";
  int64_t block;
};

struct Reshape {
  static constexpr std::string_view name = "reshape";
  Shape shape;
};

struct Concat {
  static constexpr std::string_view name = "concat";
  int64_t axis;
};

/// Picks places along one axis: a slice, a split or a shuffle. Only rewrites give it several inputs, which it takes as
/// if joined along that axis.
struct Gather {
  static constexpr std::string_view name = "gather";
  int64_t axis;
  std::vector<int64_t> places;

  /// Returns the distance between the places if they rise evenly, as a slice's do, or else 0.
  int64_t stride() const;
};

/// Leaves the axis with length 1.
struct Reduce {
  static constexpr std::string_view name = "reduce";
  enum class Kind { sum, mean, maximum, length } kind;
  int64_t axis;
};

/// Takes [..., rows, depth] and [..., depth, columns]. A product with weights is a `Conv` instead.
struct MatMul {
  static constexpr std::string_view name = "matmul";
};

/// The softmax runs along the last axis.
struct Softmax {
  static constexpr std::string_view name = "softmax";
};

struct Transpose {
  static constexpr std::string_view name = "transpose";
  Shape axes;
};

/// Takes x, scale and shift. Normalises each pixel's channels.
struct LayerNorm {
  static constexpr std::string_view name = "layer_norm";
  float epsilon;
};

/// Takes queries, keys and values. Every pixel attends to every pixel.
struct Attention {
  static constexpr std::string_view name = "attention";
  int64_t heads;
};

using Op =
    std::variant<Conv, ConvTranspose, OverlapAdd, Add, Combine, Activate, Quantize, Prelu, Pad, MaxPool, Resize,
                 DepthToSpace, Reshape, Concat, Gather, Reduce, MatMul, Softmax, Transpose, LayerNorm, Attention>;

/// Holds the extents of a picture-like value.
struct Dims {
  int64_t height, width, channels;

  explicit Dims(const Shape& shape);
  int64_t pixels() const { return height * width; }
};

/// Describes a dense value as [outer, length, inner], around one axis.
struct AxisSplit {
  int64_t outer, length, inner;

  AxisSplit(const Shape& shape, int64_t axis);
};

/// Calls `job` with the function of two numbers that `kind` stands for. A NaN on either side gives NaN.
template <class Job>
decltype(auto) with_function(Combine::Kind kind, Job&& job) {
  switch (kind) {
    case Combine::Kind::add: return job(std::plus());
    case Combine::Kind::subtract: return job(std::minus());
    case Combine::Kind::multiply: return job(std::multiplies());
    case Combine::Kind::divide: return job(std::divides());
    case Combine::Kind::maximum: return job([](auto a, auto b) { return a < b || std::isnan(b) ? b : a; });
    default: return job([](auto a, auto b) { return a > b || std::isnan(b) ? b : a; });
  }
}

float activate(Activation activation, float x);

std::string_view name_of(const Op& op);

/// Fails if the inputs don't suit the operator, so that no backend has to check them.
Shape output_shape(const Op& op, const std::vector<Shape>& inputs);

/// Holds the two source positions of one resized position, and the weight of the second.
struct ResizeTap {
  int64_t first, second;
  float weight;
};

ResizeTap resize_tap(int64_t position, int64_t from_size, int64_t to_size, Resize::Mode mode);

}  // namespace posescope
