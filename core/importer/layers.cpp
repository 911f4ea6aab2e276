#include "importer/layers.h"

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace posescope {
namespace {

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

void require_picture(const Operand& x) {
  if (x.rank() != 4) fail("only pictures of two dimensions are supported, not shape {}", to_string(x.shape));
}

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

Operand average_pooled(Builder& build, const Operand& x, const Conv& op, const Shape& window, const Padding& counted) {
  require_picture(x);
  const Shape shape{x.shape[1], 1, window[0], window[1]};
  build.spend(count(shape));
  const Tensor share = number(1 / static_cast<float>(count(window))).constant.repeated(shape);
  const Operand mean = convolved(build, x, op, share, Tensor::zeros(DType::f32, {shape[0]}), shape[0]);
  if (op.padding == counted) return mean;

  const auto inside = [&](int64_t place, size_t axis, int64_t Padding::*before, int64_t Padding::*after) {
    const int64_t first = place * op.stride - op.padding.*before;
    return std::min(first + window[axis], x.shape[2 + axis] + counted.*after) - std::max(first, -(counted.*before));
  };
  build.spend(mean.shape[2] * mean.shape[3]);
  std::vector<double> factors;
  for (int64_t y = 0; y < mean.shape[2]; ++y) {
    for (int64_t column = 0; column < mean.shape[3]; ++column) {
      const int64_t pixels =
          inside(y, 0, &Padding::top, &Padding::bottom) * inside(column, 1, &Padding::left, &Padding::right);
      factors.push_back(static_cast<double>(count(window)) / static_cast<double>(std::max<int64_t>(pixels, 1)));
    }
  }
  return build.combined(Combine::Kind::multiply, mean,
                        build.constant(DType::f32, {mean.shape[2], mean.shape[3]}, factors));
}

Operand flattened_from(Builder& build, const Operand& x, int64_t first) {
  Shape shape(x.shape.begin(), x.shape.begin() + first);
  shape.push_back(count({x.shape.begin() + first, x.shape.end()}));
  return build.reshaped(x, shape);
}

Operand broadcast_to(Builder& build, const Operand& x, const Shape& beside) {
  const Shape shape = broadcast(x.shape, beside);
  return tiled(build, build.with_rank(x, std::ssize(shape)), shape);
}

Operand product(Builder& build, const Operand& a, const Operand& b) {
  if (a.rank() == 0 || b.rank() == 0) fail("a single number is no matrix");
  // A vector is a row on the left and a column on the right, and the result lacks that axis.
  if (a.rank() == 1 || b.rank() == 1) {
    const Operand full = a.rank() == 1 ? product(build, build.with_rank(a, 2), b)
                                       : product(build, a, build.reshaped(b, {b.shape[0], 1}));
    Shape shape = full.shape;
    shape.erase(shape.end() - (a.rank() == 1 && b.rank() > 1 ? 2 : 1));
    return build.reshaped(full, shape);
  }
  if (b.constant && b.rank() == 2) {
    build.spend(b.shape[1]);
    const Tensor weights = b.constant.repeated({1, 1, b.shape[0], b.shape[1]}).permuted({3, 0, 1, 2});
    return build.along(
        a.rank() - 1, Conv{}, a,
        {build.weights(weights, "weight"), build.weights(Tensor::zeros(DType::f32, {b.shape[1]}), "bias")});
  }
  const auto stack = [&](const Operand& x, const Operand& other) {
    return build.with_rank(x.rank() > 2 ? build.for_one_picture(x, other) : x, other.rank());
  };
  const Operand first = stack(a, b), second = stack(b, a);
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

}  // namespace posescope
