#include "importer/layers.h"

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace posescope {
namespace {

void require_picture(const Operand& x) {
  if (x.rank() != 4) fail("only pictures of two dimensions are supported, not shape {}", to_string(x.shape));
}

/// Tells whether the graph's own resizing, in this mode, takes an axis from these places.
bool resizes_so(Resize::Mode mode, const std::vector<double>& places, int64_t from) {
  const int64_t to = std::ssize(places);
  if (mode == Resize::Mode::repeat && to % from != 0) return false;
  return std::ranges::all_of(in_order(to), [&](int64_t i) {
    const ResizeTap tap = resize_tap(i, from, to, mode);
    return std::abs(static_cast<double>(tap.first) + (tap.second > tap.first ? tap.weight : 0) - places[i]) < 1e-5;
  });
}

Operand resampled_along(Builder& build, const Operand& x, int64_t axis, const std::vector<double>& places) {
  Shape before, after, shape(4, 1);
  std::vector<double> weights;
  for (const double place : places) {
    before.push_back(static_cast<int64_t>(place));
    after.push_back(static_cast<int64_t>(std::ceil(place)));
    weights.push_back(place - std::floor(place));
  }
  const Operand first = build.taken(x, axis, before);
  if (before == after) return first;
  shape[axis] = std::ssize(places);
  const Operand rise = build.combined(Combine::Kind::subtract, build.taken(x, axis, after), first);
  return build.combined(Combine::Kind::add, first,
                        build.combined(Combine::Kind::multiply, rise, build.constant(DType::f32, shape, weights)));
}

/// Puts `stride` − 1 zeros after each row and column.
Operand spread_out(Builder& build, const Operand& x, int64_t stride) {
  if (stride == 1) return x;
  const Shape shape{1, 1, x.shape[2] * stride, x.shape[3] * stride};
  build.spend(count(shape));
  const Tensor mask = Tensor::zeros(DType::f32, shape);
  for (int64_t y = 0; y < shape[2]; y += stride) {
    for (int64_t column = 0; column < shape[3]; column += stride) mask.floats()[y * shape[3] + column] = 1;
  }
  return build.combined(Combine::Kind::multiply, build.on_picture(Resize{shape[2], shape[3], Resize::Mode::repeat}, x),
                        mask);
}

/// Multiplies one matrix with each of a stack along `axis`. The stack is laid side by side, so nothing is repeated.
Operand product_with_stack(Builder& build, const Operand& one, const Operand& stack, int64_t axis) {
  Shape order = in_order(stack.rank()), wide = stack.shape;
  std::rotate(order.begin() + axis, order.begin() + axis + 1, order.end() - 1);
  wide.back() *= std::exchange(wide[axis], 1);
  const Operand result = product(build, one, build.reshaped(build.transposed(stack, order), wide));
  Shape shape = result.shape;
  shape[axis] = stack.shape[axis];
  shape.back() = stack.shape.back();
  return build.transposed(build.reshaped(result, pick(shape, order)), inverse(order));
}

}  // namespace

Tensor dilated(Builder& build, const Tensor& weights, const Shape& by) {
  if (by == Shape{1, 1}) return weights;
  if (std::ranges::min(by) < 1 || std::ranges::max(by) > largest_layer_setting)
    fail("a dilation of {} is not supported", to_string(by));
  Shape shape = weights.shape;
  for (size_t axis = 0; axis < 2; ++axis) shape[2 + axis] = (shape[2 + axis] - 1) * by[axis] + 1;
  build.spend(count(shape));
  Tensor wide = Tensor::zeros(weights.type, shape), taps = wide;
  taps.shape = weights.shape;
  for (size_t axis = 0; axis < 2; ++axis) taps.strides[2 + axis] *= by[axis];
  copy(weights, taps);
  return wide;
}

Operand convolved(Builder& build, const Operand& x, Conv op, const Tensor& weights, const Tensor& bias,
                  int64_t groups) {
  require_picture(x);
  const Shape& w = weights.shape;
  if (groups < 1 || w[0] % groups != 0 || groups * w[1] != x.shape[1])
    fail("weights {} in {} groups don't fit {} channels", to_string(w), groups, x.shape[1]);
  const int64_t in = w[1], out = w[0] / groups;
  if (groups > 1 && in == 1) {
    // A channel that gives several is repeated first.
    build.spend(w[0]);
    Shape channels = in_order(w[0]);
    for (int64_t& channel : channels) channel /= out;
    op.depthwise = true;
    return build.on_picture(op, build.taken(x, 1, channels),
                            {build.weights(weights.permuted({1, 2, 3, 0}), "weight"), build.weights(bias, "bias")});
  }
  std::vector<Operand> parts;
  for (int64_t group = 0; group < groups; ++group) {
    const auto own = [&](const Tensor& all) { return all.slice(0, group * out, (group + 1) * out); };
    const Operand part = build.sliced(x, 1, group * in, in);
    const std::vector ids{build.weights(own(weights).permuted(channels_last), "weight"),
                          build.weights(own(bias), "bias")};
    // Where each pixel goes alone, their order doesn't matter.
    parts.push_back(op.is_pointwise(w[2], w[3]) ? build.along(1, op, part, ids) : build.on_picture(op, part, ids));
  }
  return build.joined(parts, 1);
}

Operand deconvolved(Builder& build, const Operand& x, const Tensor& weights, const Tensor& bias, int64_t stride,
                    const Padding& trim, int64_t groups) {
  require_picture(x);
  const Shape& w = weights.shape;
  if (groups == 1 && w[2] == w[3] && trim.top >= 0 && trim == Padding{trim.top, trim.top, trim.top, trim.top}) {
    return build.on_picture(ConvTranspose{stride, trim.top}, x,
                            {build.weights(weights.permuted({1, 2, 3, 0}), "weight"), build.weights(bias, "bias")});
  }
  if (groups < 1 || w[0] % groups != 0) fail("weights {} don't divide into {} groups", to_string(w), groups);
  // Any other is a plain convolution, with its window turned round, of the picture with zeros between its pixels.
  Operand turned = weights;
  for (const int64_t axis : {2, 3}) turned = build.sliced(turned, axis, w[axis] - 1, w[axis], -1);
  turned = build.transposed(build.reshaped(turned, {groups, w[0] / groups, w[1], w[2], w[3]}), {0, 2, 1, 3, 4});
  turned = build.reshaped(turned, {groups * w[1], w[0] / groups, w[2], w[3]});

  Operand spread = spread_out(build, x, stride);
  Shape sides{w[2] - 1 - trim.top, w[3] - 1 - trim.left, w[2] - stride - trim.bottom, w[3] - stride - trim.right};
  for (const int64_t axis : {0, 1}) {
    const int64_t start = std::max<int64_t>(-sides[axis], 0),
                  end = spread.shape[2 + axis] + std::min<int64_t>(sides[2 + axis], 0);
    spread = build.sliced(spread, 2 + axis, start, std::max<int64_t>(end - start, 0));
  }
  for (int64_t& side : sides) side = std::max<int64_t>(side, 0);
  return convolved(build, spread, {1, {sides[0], sides[1], sides[2], sides[3]}}, turned.constant, bias, groups);
}

Operand average_pooled(Builder& build, const Operand& x, const Conv& op, const Shape& window, bool counts_padding) {
  require_picture(x);
  const Shape shape{x.shape[1], 1, window[0], window[1]};
  build.spend(count(shape));
  const Tensor share = number(1 / static_cast<float>(count(window))).constant.repeated(shape);
  const Operand mean = convolved(build, x, op, share, Tensor::zeros(DType::f32, {shape[0]}), shape[0]);
  if (counts_padding || op.padding == Padding{}) return mean;

  const auto inside = [&](int64_t place, size_t axis, int64_t padding) {
    const int64_t first = place * op.stride - padding;
    return std::min(first + window[axis], x.shape[2 + axis]) - std::max<int64_t>(first, 0);
  };
  build.spend(mean.shape[2] * mean.shape[3]);
  std::vector<double> factors;
  for (int64_t y = 0; y < mean.shape[2]; ++y) {
    for (int64_t column = 0; column < mean.shape[3]; ++column) {
      const int64_t pixels = inside(y, 0, op.padding.top) * inside(column, 1, op.padding.left);
      factors.push_back(static_cast<double>(count(window)) / static_cast<double>(std::max<int64_t>(pixels, 1)));
    }
  }
  return build.combined(Combine::Kind::multiply, mean,
                        build.constant(DType::f32, {mean.shape[2], mean.shape[3]}, factors));
}

Operand resampled(Builder& build, const Operand& x, const std::vector<double>& rows,
                  const std::vector<double>& columns) {
  require_picture(x);
  if (count(x.shape) == 0) fail("an empty picture can't be resized");
  std::array places{rows, columns};
  for (size_t axis = 0; axis < 2; ++axis) {
    build.spend(std::ssize(places[axis]));
    for (double& place : places[axis]) place = std::clamp(place, 0.0, static_cast<double>(x.shape[2 + axis] - 1));
  }
  for (const Resize::Mode mode : {Resize::Mode::repeat, Resize::Mode::half_pixel, Resize::Mode::corners}) {
    if (resizes_so(mode, places[0], x.shape[2]) && resizes_so(mode, places[1], x.shape[3]))
      return build.on_picture(Resize{std::ssize(rows), std::ssize(columns), mode}, x);
  }
  return resampled_along(build, resampled_along(build, x, 2, places[0]), 3, places[1]);
}

Operand product(Builder& build, const Operand& a, const Operand& b) {
  if (a.rank() < 2 || b.rank() < 2) fail("only matrices are supported, not vectors");
  if (b.constant && b.rank() == 2) {
    build.spend(b.shape[1]);
    const Tensor weights = b.constant.repeated({1, 1, b.shape[0], b.shape[1]}).permuted({3, 0, 1, 2});
    return build.along(
        a.rank() - 1, Conv{}, a,
        {build.weights(weights, "weight"), build.weights(Tensor::zeros(DType::f32, {b.shape[1]}), "bias")});
  }
  const Operand first = build.with_rank(a, b.rank()), second = build.with_rank(b, a.rank());
  for (int64_t axis = 0; axis < first.rank() - 2; ++axis) {
    if (first.shape[axis] == 1 && second.shape[axis] > 1) return product_with_stack(build, first, second, axis);
    if (second.shape[axis] != 1 || first.shape[axis] <= 1) continue;
    Shape turn = in_order(first.rank());
    std::swap(turn[turn.size() - 2], turn.back());
    return build.transposed(
        product_with_stack(build, build.transposed(second, turn), build.transposed(first, turn), axis), turn);
  }
  const Shape order = in_order(first.rank()), shape = output_shape(MatMul{}, {first.shape, second.shape});
  return {build.add(MatMul{}, {build.value(first, order), build.value(second, order)}), shape, order};
}

Operand zero_padded(Builder& build, Operand x, const Shape& before, const Shape& after) {
  Shape padded_axes;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (std::min(before[axis], after[axis]) < 0 || std::max(before[axis], after[axis]) > largest_layer_setting)
      fail("a padding of {} and {} is not supported", before[axis], after[axis]);
    if (before[axis] + after[axis] > 0) padded_axes.push_back(axis);
  }
  if (padded_axes.empty()) return x;
  if (x.rank() == 4 && x.shape[0] == 1 && padded_axes[0] >= 2 && (padded_axes[0] == 2 || x.order() == channels_last))
    return build.on_picture(Pad{{before[2], before[3], after[2], after[3]}}, x);
  for (const int64_t axis : padded_axes) {
    const auto zeros = [&](int64_t length) {
      Shape shape = x.shape;
      shape[axis] = length;
      return Operand(number(0).constant.repeated(shape));
    };
    x = build.joined({zeros(before[axis]), x, zeros(after[axis])}, axis);
  }
  return x;
}

Operand tiled(Builder& build, Operand x, const Shape& shape) {
  if (count(shape) == 0 || count(x.shape) == 0) fail("an empty tensor is not supported here");
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (shape[axis] == x.shape[axis]) continue;
    build.spend(shape[axis]);
    Shape places = in_order(shape[axis]);
    for (int64_t& place : places) place %= x.shape[axis];
    x = build.taken(x, axis, places);
  }
  return x;
}

Operand tiled_by(Builder& build, const Operand& x, Shape counts) {
  if (std::ssize(counts) != x.rank()) fail("it needs one count for each axis");
  for (size_t axis = 0; axis < counts.size(); ++axis) counts[axis] = count({counts[axis], x.shape[axis]});
  return tiled(build, x, counts);
}

Operand strided_slice(Builder& build, const Operand& x, int64_t axis, int64_t start, int64_t end, int64_t stride) {
  const int64_t length = x.shape[axis];
  stride = std::clamp(stride, -length - 1, length + 1);
  if (stride == 0) fail("its step is 0");
  const auto held = [&](int64_t place, int64_t least) {
    return std::max(least, std::min(place < 0 ? place + length : place, stride < 0 ? length - 1 : length));
  };
  const int64_t first = held(start, 0), past = held(end, stride < 0 ? -1 : 0);
  const int64_t taken = (past - first + stride + (stride < 0 ? 1 : -1)) / stride;
  return build.sliced(x, axis, first, std::max<int64_t>(taken, 0), stride);
}

Operand picked(Builder& build, const Operand& x, int64_t axis, const Operand& places) {
  Shape all = build.whole_numbers(places), shape = x.shape;
  for (int64_t& place : all) place += place < 0 ? shape[axis] : 0;
  shape.insert(shape.erase(shape.begin() + axis), places.shape.begin(), places.shape.end());
  return build.reshaped(build.taken(x, axis, all), shape);
}

Operand leaky_relu(Builder& build, const Operand& x, const Operand& slope) {
  const Operand slopes = build.with_rank(slope, x.rank());
  const bool is_picture = !x.constant && x.rank() == 4 && slopes.rank() == 4 && slopes.constant;
  if (const int64_t axis = is_picture ? x.order().back() : 0;
      is_picture && count(slopes.shape) == x.shape[axis] && slopes.shape[axis] == x.shape[axis])
    return build.along(axis, Prelu{}, x, {build.weights(slopes.constant.reshaped({x.shape[axis]}), "slope")});
  const Operand negative =
      build.combined(Combine::Kind::multiply, build.combined(Combine::Kind::minimum, x, number(0)), slope);
  return build.combined(Combine::Kind::add, build.activated(Activation::relu, x), negative);
}

Operand hard_swish(Builder& build, const Operand& x) {
  return build.combined(Combine::Kind::multiply, x, build.activated(Activation::hard_sigmoid, x));
}

Operand hyperbolic_tangent(Builder& build, const Operand& x) {
  const Operand half = build.activated(Activation::sigmoid, build.combined(Combine::Kind::multiply, x, number(2)));
  return build.combined(Combine::Kind::subtract, build.combined(Combine::Kind::multiply, half, number(2)), number(1));
}

}  // namespace posescope
