#include <algorithm>

#include "base/error.h"
#include "importer/einsum.h"
#include "importer/padding.h"
#include "importer/resampling.h"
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
  require_picture(call[0]);
  return call[0];
}

std::string auto_pad_of(const Call& call) {
  return call.choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"});
}

/// Returns the padding around a window of this size.
Padding padding_of(const Call& call, const Shape& window, bool with_ceiling = true) {
  Shape sides = setting(call, "pads", Shape(4), 0);
  const int64_t stride = same_on_both_axes(call, "strides");
  const std::string automatic = auto_pad_of(call);
  for (size_t axis = 0; axis < 2; ++axis) {
    const int64_t length = picture(call).shape[2 + axis];
    if (automatic.starts_with("SAME")) {
      const int64_t total = std::max<int64_t>((length - 1) / stride * stride + window[axis] - length, 0);
      sides[axis] = (total + (automatic == "SAME_LOWER" ? 1 : 0)) / 2;
      sides[2 + axis] = total - sides[axis];
    } else if (with_ceiling && call.integer("ceil_mode", 0) != 0) {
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

Tensor kernel_of(const Call& call) {
  if (call[1].rank() != 4 || count(call[1].shape) == 0) fail("only pictures of two dimensions are supported");
  return dilated(call.build, call.constant(1), setting(call, "dilations", {1, 1}, 1));
}

Operand conv(const Call& call) {
  const Tensor w = kernel_of(call);
  const Conv op{same_on_both_axes(call, "strides"), padding_of(call, {w.shape[2], w.shape[3]})};
  return convolved(call.build, call[0], op, w, bias_of(call, 2, w.shape[0]), call.integer("group", 1));
}

Operand conv_transpose(const Call& call) {
  const Tensor w = kernel_of(call);
  const int64_t stride = same_on_both_axes(call, "strides"), groups = call.integer("group", 1);
  const Shape more = setting(call, "output_padding", Shape(2), 0), stated = call.integers("output_shape", {});
  const std::string automatic = auto_pad_of(call);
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
  const Operand& x = picture(call);
  const int64_t size = same_on_both_axes(call, "kernel_shape");
  if (same_on_both_axes(call, "dilations") != 1) fail("dilation is not supported");
  return max_pooled(call.build, x, {size, same_on_both_axes(call, "strides"), padding_of(call, {size, size})});
}

Operand average_pool(const Call& call) {
  const Operand& x = picture(call);
  const Shape window = setting(call, "kernel_shape", {1, 1}, 1);
  const Conv op{same_on_both_axes(call, "strides"), padding_of(call, window)};
  const bool counts_padding = call.integer("count_include_pad", 0) != 0;
  if (same_on_both_axes(call, "dilations") != 1) fail("dilation is not supported");
  // What ceil_mode adds for one more window never counts.
  return average_pooled(call.build, x, op, window, counts_padding ? padding_of(call, window, false) : Padding());
}

Operand gemm(const Call& call) {
  Builder& build = call.build;
  const auto matrix = [&](size_t input, const char* flag) {
    if (call.integer(flag, 0) == 0) return call[input];
    if (call[input].rank() != 2) fail("{} is supported only for a matrix", flag);
    return build.transposed(call[input], {1, 0});
  };
  const auto scaled = [&](const Operand& x, const char* factor) {
    return call.real(factor, 1) == 1 ? x : build.combined(Combine::Kind::multiply, x, number(call.real(factor, 1)));
  };
  const Operand x = scaled(product(build, matrix(0, "transA"), matrix(1, "transB")), "alpha");
  return call.has(2) ? build.combined(Combine::Kind::add, x, scaled(call[2], "beta")) : x;
}

Operand attention(const Call& call) {
  Builder& build = call.build;
  if (call[0].rank() != 4 || call[1].rank() != 4) fail("only [batch, heads, tokens, depth] is supported");
  if (call[0].shape[1] != call[1].shape[1]) fail("heads that share their keys are not supported");
  if (call.has(4) || call.has(5) || call.has(6)) fail("a cache of keys is not supported");
  if (call.has(3) || call.integer("is_causal", 0) != 0) fail("a mask is not supported");
  if (call.integer("left_window_size", -1) != -1 || call.integer("right_window_size", -1) != -1)
    fail("a window is not supported");
  if (call.real("softcap", 0) != 0) fail("softcap is not supported");
  const float scale = call.real("scale", 1 / std::sqrt(static_cast<float>(call[0].shape[3])));
  const Operand scores = product(build, build.combined(Combine::Kind::multiply, call[0], number(scale)),
                                 build.transposed(call[1], {0, 1, 3, 2}));
  return product(build, build.along(3, Softmax{}, scores), call[2]);
}

std::string mode_of(const Call& call) { return call.choice("mode", {"nearest", "linear", "bilinear", "cubic"}); }

/// Returns the source of each place along a resized axis. Before opset 11, corners lay on corners and places were
/// rounded down.
std::vector<double> sources_of(const Call& call, int64_t from, int64_t to, double scale) {
  const bool old = call.file.opset < 11;
  const std::string old_rounding = scale < 1 ? "ceil" : "floor";
  const std::string rounding =
      call.choice("nearest_mode", {old ? old_rounding : "round_prefer_floor", "round_prefer_ceil", "floor", "ceil"});
  const double exact_size = scale * static_cast<double>(from);
  const std::map<std::string, std::function<double(double)>> mappings{
      {"asymmetric", [&](double i) { return i / scale; }},
      {"half_pixel", [&](double i) { return (i + 0.5) / scale - 0.5; }},
      {"half_pixel_symmetric",
       [&](double i) { return (i + 0.5 + (exact_size - static_cast<double>(to)) / 2) / scale - 0.5; }},
      {"pytorch_half_pixel", [&](double i) { return to > 1 ? (i + 0.5) / scale - 0.5 : 0; }},
      {"tf_half_pixel_for_nn", [&](double i) { return (i + 0.5) / scale; }},
      {"align_corners",
       [&](double i) { return to > 1 ? i * static_cast<double>(from - 1) / static_cast<double>(to - 1) : 0; }}};
  std::vector<std::string> names{old ? "asymmetric" : "half_pixel"};
  for (const auto& entry : mappings) names.push_back(entry.first);
  const std::string mapping = call.choice("coordinate_transformation_mode", names);
  const auto nearest = [&](double at) {
    if (rounding == "floor") return std::floor(at);
    if (rounding == "ceil") return std::ceil(at);
    return rounding == "round_prefer_ceil" ? std::floor(at + 0.5) : std::ceil(at - 0.5);
  };
  const bool takes_nearest = mode_of(call) == "nearest";
  std::vector<double> sources;
  for (const int64_t place : in_order(to)) {
    const double at = mappings.at(mapping)(static_cast<double>(place));
    sources.push_back(takes_nearest ? nearest(at) : at);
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
  if (given.size() != axes.size()) fail("it needs a size or a scale for each axis");
  if (call.integer("antialias", 0) != 0) fail("antialias is not supported");
  call.choice("keep_aspect_ratio_policy", {"stretch"});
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
  const auto along = [&](int64_t axis) { return sources_of(call, before[axis], shape[axis], scales[axis]); };
  const Sources sources{along(order[2]), along(order[3])};
  const Operand planar = call.build.transposed(x, order);
  const Cubic cubic{call.real("cubic_coeff_a", -0.75F), call.integer("exclude_outside", 0) != 0};
  const Operand resized =
      mode_of(call) == "cubic" ? resampled(call.build, planar, sources, cubic) : resampled(call.build, planar, sources);
  return call.build.transposed(resized, inverse(order));
}

}  // namespace

Operators layer_operators() {
  return {{"Conv", conv},
          {"ConvTranspose", conv_transpose},
          {"MaxPool", max_pool},
          {"AveragePool", average_pool},
          {"Einsum", [](const Call& call) { return einsum(call.build, call.text("equation"), call.all()); }},
          {"MatMul", [](const Call& call) { return product(call.build, call[0], call[1]); }},
          {"Gemm", gemm},
          {"Attention", attention},
          {"Resize", resize},
          {"Upsample", resize}};
}

}  // namespace posescope::onnx
