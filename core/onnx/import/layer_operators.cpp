#include <algorithm>

#include "base/error.h"
#include "onnx/import/operators.h"

namespace posescope::onnx {
namespace {

/// Settings are held to this before any sum is made of them.
constexpr int64_t largest_setting = 1 << 14;

Shape setting(const Call& call, std::string_view name, const Shape& otherwise, int64_t least) {
  Shape values = call.integers(name, otherwise);
  if (values.size() != otherwise.size() || std::ranges::min(values) < least ||
      std::ranges::max(values) > largest_setting)
    fail("{} {:.60} are not supported", name, to_string(values));
  return values;
}

int64_t same_on_both_axes(const Call& call, std::string_view name) {
  const Shape values = setting(call, name, {1, 1}, 1);
  if (values[0] != values[1]) fail("{} {} differ, which is not supported", name, to_string(values));
  return values[0];
}

const Operand& picture(const Call& call) {
  if (call[0].rank() != 4)
    fail("only pictures of two dimensions are supported, not shape {}", to_string(call[0].shape));
  return call[0];
}

/// Returns the padding around a window of this size.
Padding padding_of(const Call& call, const Shape& window) {
  Shape sides = setting(call, "pads", Shape(4), 0);
  const int64_t stride = same_on_both_axes(call, "strides");
  const std::string automatic = call.text("auto_pad", "NOTSET");
  for (size_t axis = 0; axis < 2; ++axis) {
    const int64_t length = picture(call).shape[2 + axis];
    if (automatic.starts_with("SAME")) {
      const int64_t total = std::max<int64_t>((length - 1) / stride * stride + window[axis] - length, 0);
      sides[axis] = (total + (automatic == "SAME_LOWER" ? 1 : 0)) / 2;
      sides[2 + axis] = total - sides[axis];
    } else if (call.integer("ceil_mode", 0) != 0) {
      // There is one more window, unless it would start in the padding.
      const int64_t room = length + sides[axis] + sides[2 + axis] - window[axis],
                    more = (stride - room % stride) % stride;
      if (room + more < length + sides[axis]) sides[2 + axis] += more;
    }
  }
  return {sides[0], sides[1], sides[2], sides[3]};
}

Tensor bias_of(const Call& call, size_t input, int64_t size) {
  call.build.spend(size);
  return call.has(input) ? call.constant(input).repeated({size}) : Tensor::zeros(DType::f32, {size});
}

const Tensor& kernel_of(const Call& call) {
  if (call[1].rank() != 4 || count(call[1].shape) == 0) fail("only pictures of two dimensions are supported");
  return call.constant(1);
}

/// Returns the weights with zeros between their taps.
Tensor dilated(Builder& build, const Tensor& weights, const Shape& by) {
  if (by == Shape{1, 1}) return weights;
  Shape shape = weights.shape;
  for (size_t axis = 0; axis < 2; ++axis) shape[2 + axis] = (shape[2 + axis] - 1) * by[axis] + 1;
  build.spend(count(shape));
  Tensor wide = Tensor::zeros(weights.type, shape), taps = wide;
  taps.shape = weights.shape;
  for (size_t axis = 0; axis < 2; ++axis) taps.strides[2 + axis] *= by[axis];
  copy(weights, taps);
  return wide;
}

Operand depthwise(Builder& build, const Operand& x, Conv op, const Tensor& weights, const Tensor& bias) {
  op.depthwise = true;
  return build.on_picture(op, x, {build.weights(weights, "weight"), build.weights(bias, "bias")});
}

Operand conv(const Call& call) {
  Builder& build = call.build;
  const Operand& x = picture(call);
  const Tensor w = dilated(build, kernel_of(call), setting(call, "dilations", {1, 1}, 1)),
               bias = bias_of(call, 2, w.shape[0]);
  const Conv op{same_on_both_axes(call, "strides"), padding_of(call, {w.shape[2], w.shape[3]})};
  const int64_t groups = call.integer("group", 1), in = w.shape[1];
  if (groups < 1 || w.shape[0] % groups != 0 || groups * in != x.shape[1])
    fail("weights {} in {} groups don't fit {} channels", to_string(w.shape), groups, x.shape[1]);
  const int64_t out = w.shape[0] / groups;
  if (groups > 1 && in == 1 && out == 1) return depthwise(build, x, op, w.permuted({1, 2, 3, 0}), bias);

  std::vector<Operand> parts;
  for (int64_t group = 0; group < groups; ++group) {
    const auto own = [&](const Tensor& all) { return all.slice(0, group * out, (group + 1) * out); };
    build.spend(in);
    Shape channels = in_order(in);
    for (int64_t& channel : channels) channel += group * in;
    const Operand part = build.taken(x, 1, channels);
    const std::vector weights{build.weights(own(w).permuted(channels_last), "weight"),
                              build.weights(own(bias), "bias")};
    // Where each pixel goes alone, their order doesn't matter.
    const bool pointwise = op.is_pointwise(w.shape[2], w.shape[3]);
    parts.push_back(pointwise ? build.along(1, op, part, weights) : build.on_picture(op, part, weights));
  }
  return build.joined(parts, 1);
}

Operand conv_transpose(const Call& call) {
  const Tensor& w = kernel_of(call);
  const Shape sides = setting(call, "pads", Shape(4), 0);
  if (call.integer("group", 1) != 1 || same_on_both_axes(call, "dilations") != 1 || sides != Shape(4, sides[0]) ||
      call.integers("output_padding", Shape(2)) != Shape(2) || !call.integers("output_shape", {}).empty() ||
      call.text("auto_pad", "NOTSET").starts_with("SAME"))
    fail("only one group with even padding and no dilation is supported");
  return call.build.on_picture(ConvTranspose{same_on_both_axes(call, "strides"), sides[0]}, call[0],
                               {call.build.weights(w.permuted({1, 2, 3, 0}), "weight"),
                                call.build.weights(bias_of(call, 2, w.shape[1]), "bias")});
}

Operand max_pool(const Call& call) {
  const int64_t size = same_on_both_axes(call, "kernel_shape");
  if (same_on_both_axes(call, "dilations") != 1) fail("dilation is not supported");
  return call.build.on_picture(MaxPool{size, same_on_both_axes(call, "strides"), padding_of(call, {size, size})},
                               call[0]);
}

Operand average_pool(const Call& call) {
  const Shape window = setting(call, "kernel_shape", {1, 1}, 1), shape{1, window[0], window[1], picture(call).shape[1]};
  const Conv op{same_on_both_axes(call, "strides"), padding_of(call, window)};
  const bool counts_padding = call.integer("count_include_pad", 0) != 0 && call.integer("ceil_mode", 0) == 0;
  if (same_on_both_axes(call, "dilations") != 1 || (op.padding != Padding{} && !counts_padding))
    fail("only a mean over the whole window is supported");
  call.build.spend(count(shape));
  const Tensor share = number(1 / static_cast<float>(count(window))).constant.repeated(shape);
  return depthwise(call.build, call[0], op, share, Tensor::zeros(DType::f32, {shape[3]}));
}

Operand batch_norm(const Call& call) {
  const int64_t channels = picture(call).shape[1];
  const auto parameter = [&](size_t input) { return call.build.values(call.constant(input).reshaped({channels})); };
  std::vector<double> scale = parameter(1), shift = parameter(2);
  const std::vector<double> mean = parameter(3), variance = parameter(4);
  for (int64_t c = 0; c < channels; ++c) {
    scale[c] /= std::sqrt(variance[c] + call.real("epsilon", 1e-5F));
    shift[c] -= mean[c] * scale[c];
  }
  return depthwise(call.build, call[0], {}, call.build.constant(DType::f32, {1, 1, 1, channels}, scale).constant,
                   call.build.constant(DType::f32, {channels}, shift).constant);
}

Operand layer_norm(const Call& call) {
  const int64_t axis = call[0].axis(call.integer("axis", -1)), size = call[0].shape[axis];
  if (axis != call[0].rank() - 1) fail("only a norm over the last axis is supported");
  return call.build.along(
      axis, LayerNorm{call.real("epsilon", 1e-5F)}, call[0],
      {call.build.weights(bias_of(call, 1, size), "weight"), call.build.weights(bias_of(call, 2, size), "bias")});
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
  const Shape order = in_order(first.rank()), shape = output_shape(MatMul{}, {first.shape, second.shape});
  return {build.add(MatMul{}, {build.value(first, order), build.value(second, order)}), shape, order};
}

Operand gemm(const Call& call) {
  Builder& build = call.build;
  const auto matrix = [&](size_t input, const char* flag) {
    return build.transposed(call[input], call.integer(flag, 0) != 0 ? Shape{1, 0} : Shape{0, 1});
  };
  const auto scaled = [&](const Operand& x, const char* factor) {
    return call.real(factor, 1) == 1 ? x : build.combined(Combine::Kind::multiply, x, number(call.real(factor, 1)));
  };
  const Operand x = scaled(product(build, matrix(0, "transA"), matrix(1, "transB")), "alpha");
  return call.has(2) ? build.combined(Combine::Kind::add, x, scaled(call[2], "beta")) : x;
}

Operand attention(const Call& call) {
  Builder& build = call.build;
  if (call[0].rank() != 4 || call.has(3) || call.has(4) || call.integer("is_causal", 0) != 0 ||
      call.real("softcap", 0) != 0)
    fail("only plain attention on [batch, heads, tokens, depth] is supported");
  const float scale = call.real("scale", 1 / std::sqrt(static_cast<float>(call[0].shape[3])));
  const Operand scores = product(build, build.combined(Combine::Kind::multiply, call[0], number(scale)),
                                 build.transposed(call[1], {0, 1, 3, 2}));
  return product(build, build.along(3, Softmax{}, scores), call[2]);
}

/// Returns the source of each place, when an axis is resized without blending.
Shape nearest_places(const Call& call, int64_t from, int64_t to, double scale) {
  const std::string mapping = call.text("coordinate_transformation_mode", "half_pixel"),
                    rounding = call.text("nearest_mode", "round_prefer_floor");
  if (mapping != "asymmetric" && mapping != "half_pixel" && mapping != "pytorch_half_pixel")
    fail("'{:.40}' is not supported for the nearest pixel", mapping);
  call.build.spend(to);
  Shape places = in_order(to);
  for (int64_t& place : places) {
    const double shift = mapping == "asymmetric" ? 0 : 0.5, at = (static_cast<double>(place) + shift) / scale - shift;
    double whole = std::ceil(at - 0.5);
    if (rounding == "round_prefer_ceil") whole = std::floor(at + 0.5);
    if (rounding == "floor") whole = std::floor(at);
    if (rounding == "ceil") whole = std::ceil(at);
    place = static_cast<int64_t>(std::clamp(whole, 0.0, static_cast<double>(from - 1)));
  }
  return places;
}

Operand resize(const Call& call) {
  const Operand& x = picture(call);
  const bool by_size = call.has(3) && count(call[3].shape) > 0;
  const std::vector<double> given = call.build.values(call[by_size ? 3 : 2]);
  const Shape axes = call.integers("axes", in_order(4));
  if (given.size() != axes.size() || call.integer("antialias", 0) != 0 ||
      call.text("keep_aspect_ratio_policy", "stretch") != "stretch")
    fail("only plain stretching is supported");
  Shape shape = x.shape;
  std::array<double, 4> scales{1, 1, 1, 1};
  bool whole = true;  // This stays true while the scales are exactly the sizes' ratios.
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t axis = x.axis(axes[i]);
    const auto from = static_cast<double>(x.shape[axis]);
    // The size is rounded as ONNX Runtime does.
    const double to = by_size ? given[i] : static_cast<float>(from * given[i]);
    if (!(to >= 1 && to <= largest_setting && from > 0)) fail("a size of {} is not supported", to);
    shape[axis] = static_cast<int64_t>(to);
    scales[axis] = by_size ? to / from : given[i];
    whole &= to == std::floor(to);
  }
  if (shape[0] != x.shape[0] || shape[1] != x.shape[1]) fail("only a picture's height and width can be resized");

  const std::string mode = call.text("mode", "nearest"),
                    mapping = call.text("coordinate_transformation_mode", "half_pixel");
  if (mode == "nearest") {
    const Shape rows = nearest_places(call, x.shape[2], shape[2], scales[2]),
                columns = nearest_places(call, x.shape[3], shape[3], scales[3]);
    const auto repeats = [](const Shape& places, int64_t from) {
      const int64_t to = std::ssize(places);
      return from > 0 && to % from == 0 &&
             std::ranges::all_of(in_order(to), [&](int64_t i) { return places[i] == i * from / to; });
    };
    if (repeats(rows, x.shape[2]) && repeats(columns, x.shape[3]))
      return call.build.on_picture(Resize{shape[2], shape[3], Resize::Mode::repeat}, x);
    return call.build.taken(call.build.taken(x, 2, rows), 3, columns);
  }
  const bool centres = mapping == "half_pixel" || (mapping == "pytorch_half_pixel" && shape[2] > 1 && shape[3] > 1);
  if (mode != "linear" || !(mapping == "align_corners" || (centres && whole)))
    fail("'{:.40}' with '{:.40}' is not supported", mode, mapping);
  return call.build.on_picture(Resize{shape[2], shape[3], centres ? Resize::Mode::half_pixel : Resize::Mode::corners},
                               x);
}

}  // namespace

Operators layer_operators() {
  return {{"Conv", conv},
          {"ConvTranspose", conv_transpose},
          {"MaxPool", max_pool},
          {"AveragePool", average_pool},
          {"BatchNormalization", batch_norm},
          {"LayerNormalization", layer_norm},
          {"MatMul", [](const Call& call) { return product(call.build, call[0], call[1]); }},
          {"Gemm", gemm},
          {"Attention", attention},
          {"Resize", resize}};
}

}  // namespace posescope::onnx
