#include <algorithm>

#include "base/error.h"
#include "onnx/import/operators.h"

namespace posescope::onnx {
namespace {

Shape setting(const Call& call, std::string_view name, const Shape& otherwise, int64_t least) {
  Shape values = call.integers(name, otherwise);
  if (values.size() != otherwise.size() || std::ranges::min(values) < least ||
      std::ranges::max(values) > largest_layer_setting)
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

Operand conv(const Call& call) {
  const Tensor w = dilated(call.build, kernel_of(call), setting(call, "dilations", {1, 1}, 1));
  const Conv op{same_on_both_axes(call, "strides"), padding_of(call, {w.shape[2], w.shape[3]})};
  return convolved(call.build, call[0], op, w, bias_of(call, 2, w.shape[0]), call.integer("group", 1));
}

Operand conv_transpose(const Call& call) {
  const Tensor w = dilated(call.build, kernel_of(call), setting(call, "dilations", {1, 1}, 1));
  const int64_t stride = same_on_both_axes(call, "strides"), groups = call.integer("group", 1);
  const Shape more = setting(call, "output_padding", Shape(2), 0), stated = call.integers("output_shape", {});
  const std::string automatic = call.text("auto_pad", "NOTSET");
  if (!stated.empty()) fail("output_shape is not supported");
  Shape sides = setting(call, "pads", Shape(4), 0);
  for (size_t axis = 0; axis < 2; ++axis) {
    if (automatic.starts_with("SAME")) {
      const int64_t total = std::max<int64_t>(w.shape[2 + axis] + more[axis] - stride, 0);
      sides[axis] = (total + (automatic == "SAME_LOWER" ? 1 : 0)) / 2;
      sides[2 + axis] = total - sides[axis];
    }
    sides[2 + axis] -= more[axis];
  }
  return deconvolved(call.build, call[0], w, bias_of(call, 2, count({groups, w.shape[1]})), stride,
                     {sides[0], sides[1], sides[2], sides[3]}, groups);
}

Operand max_pool(const Call& call) {
  const int64_t size = same_on_both_axes(call, "kernel_shape");
  if (same_on_both_axes(call, "dilations") != 1) fail("dilation is not supported");
  return call.build.on_picture(MaxPool{size, same_on_both_axes(call, "strides"), padding_of(call, {size, size})},
                               call[0]);
}

Operand average_pool(const Call& call) {
  const Shape window = setting(call, "kernel_shape", {1, 1}, 1);
  const Conv op{same_on_both_axes(call, "strides"), padding_of(call, window)};
  const bool counts_padding = call.integer("count_include_pad", 0) != 0;
  if (same_on_both_axes(call, "dilations") != 1) fail("dilation is not supported");
  if (counts_padding && call.integer("ceil_mode", 0) != 0 && op.padding != Padding{})
    fail("ceil_mode with count_include_pad is not supported");
  return average_pooled(call.build, call[0], op, window, counts_padding);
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
  return convolved(call.build, call[0], {}, call.build.constant(DType::f32, {channels, 1, 1, 1}, scale).constant,
                   call.build.constant(DType::f32, {channels}, shift).constant, channels);
}

Operand layer_norm(const Call& call) {
  const int64_t axis = call[0].axis(call.integer("axis", -1)), size = call[0].shape[axis];
  if (axis != call[0].rank() - 1) fail("only a norm over the last axis is supported");
  return call.build.along(
      axis, LayerNorm{call.real("epsilon", 1e-5F)}, call[0],
      {call.build.weights(bias_of(call, 1, size), "weight"), call.build.weights(bias_of(call, 2, size), "bias")});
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

/// Returns the source of each place along a resized axis. Before opset 11, corners lay on corners and places were
/// rounded down.
std::vector<double> sources_of(const Call& call, int64_t from, int64_t to, double scale) {
  const bool old = call.file.opset < 11;
  const std::string mode = call.text("mode", "nearest"),
                    mapping = call.text("coordinate_transformation_mode", old ? "asymmetric" : "half_pixel"),
                    rounding = call.text("nearest_mode", old ? (scale < 1 ? "ceil" : "floor") : "round_prefer_floor");
  const std::map<std::string, std::function<double(double)>> mappings{
      {"asymmetric", [&](double i) { return i / scale; }},
      {"half_pixel", [&](double i) { return (i + 0.5) / scale - 0.5; }},
      {"pytorch_half_pixel", [&](double i) { return to > 1 ? (i + 0.5) / scale - 0.5 : 0; }},
      {"tf_half_pixel_for_nn", [&](double i) { return (i + 0.5) / scale; }},
      {"align_corners",
       [&](double i) { return to > 1 ? i * static_cast<double>(from - 1) / static_cast<double>(to - 1) : 0; }}};
  if ((mode != "nearest" && mode != "linear" && mode != "bilinear") || !mappings.contains(mapping))
    fail("'{:.40}' with '{:.40}' is not supported", mode, mapping);
  const auto nearest = [&](double at) {
    if (rounding == "floor") return std::floor(at);
    if (rounding == "ceil") return std::ceil(at);
    return rounding == "round_prefer_ceil" ? std::floor(at + 0.5) : std::ceil(at - 0.5);
  };
  std::vector<double> sources;
  for (const int64_t place : in_order(to)) {
    const double at = mappings.at(mapping)(static_cast<double>(place));
    sources.push_back(mode == "nearest" ? nearest(at) : at);
  }
  return sources;
}

/// This is also the older Upsample, whose scales come earlier or are an attribute.
Operand resize(const Call& call) {
  const Operand& x = picture(call);
  const bool by_size = call.has(3) && count(call[3].shape) > 0;
  const size_t scales_at = call.file.opset < 11 ? 1 : 2;
  const std::vector<double> given =
      call.size() == 1 ? call.reals("scales") : call.build.values(call[by_size ? 3 : scales_at]);
  const Shape axes = call.integers("axes", in_order(4)), before = call.build.stated_shape(x);
  if (given.size() != axes.size() || call.integer("antialias", 0) != 0 ||
      call.text("keep_aspect_ratio_policy", "stretch") != "stretch")
    fail("only plain stretching is supported");
  Shape shape = before;
  std::array<double, 4> scales{1, 1, 1, 1};
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t axis = x.axis(axes[i]);
    const auto from = static_cast<double>(before[axis]);
    // The size is rounded as ONNX Runtime does.
    const double to = by_size ? given[i] : static_cast<float>(from * given[i]);
    if (!(to >= 1 && to <= largest_layer_setting && from > 0)) fail("a size of {} is not supported", to);
    shape[axis] = static_cast<int64_t>(to);
    scales[axis] = by_size ? to / from : given[i];
  }
  // A picture with its channels last is resized in its two middle axes.
  const Shape order = shape[1] != before[1] && shape[3] == before[3] ? channels_first : in_order(4);
  if (shape[0] != before[0] || shape[order[1]] != before[order[1]])
    fail("only a picture's height and width can be resized");
  const auto sources = [&](int64_t axis) { return sources_of(call, before[axis], shape[axis], scales[axis]); };
  const Operand resized = resampled(call.build, call.build.transposed(x, order), sources(order[2]), sources(order[3]));
  return call.build.transposed(resized, inverse(order));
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
          {"Resize", resize},
          {"Upsample", resize}};
}

}  // namespace posescope::onnx
