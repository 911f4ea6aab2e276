#include "graph/ops.h"

#include <algorithm>
#include <numeric>

#include "base/error.h"

namespace posescope {
namespace {

constexpr int64_t largest_setting = 1 << 14;

void within(int64_t value, int64_t least, std::string_view what) {
  if (value < least || value > largest_setting) fail("{} {} is outside {} to {}", what, value, least, largest_setting);
}

struct ShapeRule {
  const std::vector<Shape>& in;

  void takes(size_t inputs) const {
    if (in.size() != inputs) fail("expected {} inputs, but got {}", inputs, in.size());
  }

  void expect(size_t input, const Shape& shape) const {
    if (in[input] != shape) fail("input {} must have shape {}, not {}", input, to_string(shape), to_string(in[input]));
  }

  void has_axis(int64_t axis) const {
    if (in.empty() || axis < 0 || axis >= std::ssize(in[0])) fail("there is no axis {}", axis);
  }

  Shape padded(const Padding& padding) const {
    for (const int64_t side : {padding.top, padding.left, padding.bottom, padding.right}) within(side, 0, "padding");
    const Dims x(in[0]);
    return {1, x.height + padding.top + padding.bottom, x.width + padding.left + padding.right, x.channels};
  }

  Shape slide(int64_t height, int64_t width, int64_t stride, const Padding& padding, int64_t channels) const {
    within(stride, 1, "stride");
    within(height, 1, "window");
    const Dims x(padded(padding));
    if (height > x.height || width > x.width) fail("the window is larger than the input");
    return {1, (x.height - height) / stride + 1, (x.width - width) / stride + 1, channels};
  }

  Shape spread(int64_t size, int64_t stride, int64_t padding, int64_t channels) const {
    within(size, 1, "window");
    within(stride, 1, "stride");
    within(padding, 0, "padding");
    const Dims x(in[0]);
    return {1, (x.height - 1) * stride + size - 2 * padding, (x.width - 1) * stride + size - 2 * padding, channels};
  }

  const Shape& weights() const {
    takes(3);
    if (in[1].size() != 4) fail("the weights must have four axes, not shape {}", to_string(in[1]));
    return in[1];
  }

  Shape operator()(const Conv& op) const {
    const Shape& w = weights();
    const int64_t channels = Dims(in[0]).channels, out = op.depthwise ? channels : w[0];
    expect(1, {op.depthwise ? 1 : out, w[1], w[2], channels});
    expect(2, {out});
    return slide(w[1], w[2], op.stride, op.padding, out);
  }

  Shape operator()(const ConvTranspose& op) const {
    const Shape& w = weights();
    expect(1, {w[0], w[1], w[1], Dims(in[0]).channels});
    expect(2, {w[0]});
    return spread(w[1], op.stride, op.padding, w[0]);
  }

  Shape operator()(const OverlapAdd& op) const {
    takes(2);
    Shape out = spread(op.size, op.stride, op.padding, count(in[1]));
    expect(0, {1, in[0][1], in[0][2], op.size * op.size * out[3]});
    return out;
  }

  Shape operator()(const Add&) const {
    takes(2);
    expect(1, in[0]);
    return in[0];
  }

  Shape operator()(const Combine&) const {
    takes(2);
    if (in[0].size() != in[1].size()) fail("shapes {} and {} differ in rank", to_string(in[0]), to_string(in[1]));
    return broadcast(in[0], in[1]);
  }

  Shape operator()(const Activate&) const {
    takes(1);
    return in[0];
  }

  Shape operator()(const Quantize& op) const {
    takes(1);
    if (!(op.step >= 0 && std::isfinite(op.step) && op.least <= op.most))
      fail("a step of {} from {} to {} makes no sense", op.step, op.least, op.most);
    return in[0];
  }

  Shape operator()(const Prelu&) const {
    takes(2);
    expect(1, {Dims(in[0]).channels});
    return in[0];
  }

  Shape operator()(const Pad& op) const {
    takes(1);
    return padded(op.padding);
  }

  Shape operator()(const MaxPool& op) const {
    takes(1);
    return slide(op.size, op.size, op.stride, op.padding, Dims(in[0]).channels);
  }

  Shape operator()(const Resize& op) const {
    takes(1);
    const Dims x(in[0]);
    if (op.mode == Resize::Mode::repeat && (op.height % x.height != 0 || op.width % x.width != 0))
      fail("pixels can only be repeated a whole number of times");
    return {1, op.height, op.width, x.channels};
  }

  Shape operator()(const DepthToSpace& op) const {
    takes(1);
    within(op.block, 1, "block");
    const Dims x(in[0]);
    if (x.channels % (op.block * op.block) != 0) fail("{} channels don't fill blocks of {}", x.channels, op.block);
    return {1, x.height * op.block, x.width * op.block, x.channels / (op.block * op.block)};
  }

  Shape operator()(const Reshape& op) const {
    takes(1);
    if (count(op.shape) != count(in[0])) fail("shape {} can't become {}", to_string(in[0]), to_string(op.shape));
    return op.shape;
  }

  Shape operator()(const Concat& op) const {
    has_axis(op.axis);
    Shape out = in[0];
    int64_t total = 0;
    for (size_t i = 0; i < in.size(); ++i) {
      if (in[i].size() == out.size()) out[op.axis] = in[i][op.axis];
      expect(i, out);
      total += out[op.axis];
    }
    out[op.axis] = total;
    return out;
  }

  Shape operator()(const Gather& op) const {
    Shape out = (*this)(Concat{op.axis});
    for (const int64_t place : op.places) {
      if (place < 0 || place >= out[op.axis]) fail("place {} lies outside an axis of {}", place, out[op.axis]);
    }
    out[op.axis] = std::ssize(op.places);
    return out;
  }

  Shape operator()(const Reduce& op) const {
    takes(1);
    has_axis(op.axis);
    Shape out = in[0];
    out[op.axis] = 1;
    return out;
  }

  Shape operator()(const MatMul&) const {
    takes(2);
    if (in[0].size() < 2 || in[1].empty()) fail("a matrix has two axes");
    Shape out = in[0], second = in[0];
    second[second.size() - 2] = in[0].back();
    out.back() = second.back() = in[1].back();
    expect(1, second);
    return out;
  }

  Shape operator()(const Softmax&) const {
    takes(1);
    has_axis(0);
    return in[0];
  }

  Shape operator()(const Transpose& op) const {
    takes(1);
    Shape out(in[0].size());
    std::iota(out.begin(), out.end(), 0);
    if (!std::ranges::is_permutation(op.axes, out)) fail("{} is no order of the input's axes", to_string(op.axes));
    for (size_t axis = 0; axis < out.size(); ++axis) out[axis] = in[0][op.axes[axis]];
    return out;
  }

  Shape operator()(const LayerNorm&) const {
    takes(3);
    for (const size_t input : {1, 2}) expect(input, {Dims(in[0]).channels});
    return in[0];
  }

  Shape operator()(const Attention& op) const {
    takes(3);
    for (const size_t input : {1, 2}) expect(input, in[0]);
    if (op.heads < 1 || Dims(in[0]).channels % op.heads != 0)
      fail("{} channels don't divide into {} heads", in[0][3], op.heads);
    return in[0];
  }
};

const Shape& picture_shape(const Shape& shape) {
  if (shape.size() != 4 || shape[0] != 1) fail("expected shape [1, height, width, channels], not {}", to_string(shape));
  return shape;
}

}  // namespace

int64_t Gather::stride() const {
  const int64_t first = places.size() > 1 ? places[1] - places[0] : 1;
  const auto uneven = [&](int64_t a, int64_t b) { return b - a != first; };
  return first > 0 && std::ranges::adjacent_find(places, uneven) == places.end() ? first : 0;
}

Dims::Dims(const Shape& shape) : height(picture_shape(shape)[1]), width(shape[2]), channels(shape[3]) {}

AxisSplit::AxisSplit(const Shape& shape, int64_t axis)
    : outer(count({shape.begin(), shape.begin() + axis})),
      length(shape[axis]),
      inner(count({shape.begin() + axis + 1, shape.end()})) {}

float activate(Activation activation, float x) {
  switch (activation) {
    case Activation::none: break;
    case Activation::relu: return std::max(x, 0.0F);
    case Activation::relu6: return std::clamp(x, 0.0F, 6.0F);
    case Activation::gelu: return 0.5F * x * (1 + std::erf(x / std::sqrt(2.0F)));
    case Activation::sigmoid: return 1 / (1 + std::exp(-x));
    case Activation::silu: return x / (1 + std::exp(-x));
    case Activation::hard_sigmoid: return std::clamp(x / 6 + 0.5F, 0.0F, 1.0F);
    case Activation::erf: return std::erf(x);
    case Activation::exp: return std::exp(x);
    case Activation::sqrt: return std::sqrt(x);
    case Activation::abs: return std::abs(x);
    case Activation::log: return std::log(x);
    case Activation::sin: return std::sin(x);
    case Activation::cos: return std::cos(x);
  }
  return x;
}

std::string_view name_of(const Op& op) {
  return std::visit([](const auto& kind) { return kind.name; }, op);
}

Shape output_shape(const Op& op, const std::vector<Shape>& inputs) { return std::visit(ShapeRule{inputs}, op); }

ResizeTap resize_tap(int64_t position, int64_t from_size, int64_t to_size, Resize::Mode mode) {
  const auto i = static_cast<double>(position), from = static_cast<double>(from_size),
             to = static_cast<double>(to_size);
  double at = std::max(0.0, (i + 0.5) * from / to - 0.5);
  if (mode == Resize::Mode::corners) at = i * (from - 1) / std::max(to - 1, 1.0);
  if (mode == Resize::Mode::repeat) at = std::floor(i * from / to);
  const auto first = static_cast<int64_t>(at);
  return {first, std::min(first + 1, from_size - 1), static_cast<float>(at - static_cast<double>(first))};
}

}  // namespace posescope
