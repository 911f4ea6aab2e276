#include "base/error.h"
#include "onnx/import/operators.h"

namespace posescope::onnx {
namespace {

using enum Combine::Kind;

float epsilon_of(const Call& call) { return call.real("epsilon", 1e-5F); }

/// Every norm about a mean is the graph's one, which each backend guards against overflow.
Operand normalised(const Call& call, const Operand& rows, const Tensor& scale, const Tensor& shift) {
  const Shape length{rows.shape.back()};
  call.build.spend(length[0]);
  return call.build.along(
      rows.rank() - 1, LayerNorm{epsilon_of(call)}, rows,
      {call.build.weights(scale.repeated(length), "weight"), call.build.weights(shift.repeated(length), "bias")});
}

/// Returns the shape in which numbers for each channel fit `x`.
Shape along_channels(const Operand& x, int64_t channels) {
  if (x.rank() < 2) fail("shape {} has no channels", to_string(x.shape));
  Shape shape(x.rank() - 1, 1);
  shape[0] = channels;
  return shape;
}

Operand batch_norm(const Call& call) {
  if (call.integer("training_mode", 0) != 0) fail("it is in training mode");
  Builder& build = call.build;
  const int64_t channels = call[0].shape[call[0].axis(1)];
  const auto parameter = [&](size_t input) { return build.values(call.constant(input).reshaped({channels})); };
  std::vector<double> scale = parameter(1), shift = parameter(2);
  const std::vector<double> mean = parameter(3), variance = parameter(4);
  for (int64_t c = 0; c < channels; ++c) {
    scale[c] /= std::sqrt(variance[c] + epsilon_of(call));
    shift[c] -= mean[c] * scale[c];
  }
  if (call[0].rank() == 4 && call[0].shape[0] == 1) {
    return convolved(build, call[0], {}, build.constant(DType::f32, {channels, 1, 1, 1}, scale).constant,
                     build.constant(DType::f32, {channels}, shift).constant, channels);
  }
  const Shape shape = along_channels(call[0], channels);
  const Operand scaled = build.combined(multiply, call[0], build.constant(DType::f32, shape, scale));
  return build.combined(add, scaled, build.constant(DType::f32, shape, shift));
}

Operand layer_norm(const Call& call) {
  Builder& build = call.build;
  const Operand& x = call[0];
  const int64_t axis = build.mixing_axis(x, call.integer("axis", -1));
  const Shape inner(x.shape.begin() + axis, x.shape.end());
  const auto flat = [&](const Tensor& weights) {
    return build.reshaped(weights.repeated(inner), {count(inner)}).constant;
  };
  const Tensor shift = call.has(2) ? call.constant(2) : number(0).constant;
  return build.reshaped(normalised(call, flattened_from(build, x, axis), flat(call.constant(1)), flat(shift)), x.shape);
}

/// Before opset 21, the scale and the shift were each group's, and not each channel's.
Operand norm_in_groups(const Call& call, int64_t groups) {
  Builder& build = call.build;
  const Operand& x = call[0];
  const int64_t channels = x.shape[x.axis(1)];
  if (groups < 1 || channels % groups != 0 || x.shape[0] == 0)
    fail("{} channels don't divide into {} groups", channels, groups);
  const Operand rows = build.reshaped(x, {x.shape[0], groups, count(x.shape) / x.shape[0] / groups});
  Operand y = build.reshaped(normalised(call, rows, number(1).constant, number(0).constant), x.shape);
  for (const auto& [input, kind] : {std::pair{1, multiply}, {2, add}}) {
    const int64_t given = call.constant(input).size();
    if (given != channels && given != groups) fail("input {} needs a number for each channel", input);
    const Operand each = call.constant(input).reshaped({given, 1}).repeated({given, channels / given});
    y = build.combined(kind, y, build.reshaped(each, along_channels(x, channels)));
  }
  return y;
}

Operand rms_norm(const Call& call) {
  Builder& build = call.build;
  const int64_t axis = build.mixing_axis(call[0], call.integer("axis", -1));
  const Operand rows = flattened_from(build, call[0], axis);
  const Operand mean_square = build.reduced(Reduce::Kind::mean, build.combined(multiply, rows, rows), axis);
  const Operand root = build.activated(Activation::sqrt, build.combined(add, mean_square, number(epsilon_of(call))));
  return build.combined(multiply, build.reshaped(build.combined(divide, rows, root), call[0].shape), call[1]);
}

}  // namespace

Operators norm_operators() {
  return {
      {"BatchNormalization", batch_norm},
      {"LayerNormalization", layer_norm},
      {"GroupNormalization", [](const Call& call) { return norm_in_groups(call, call.integer("num_groups", 0)); }},
      {"InstanceNormalization", [](const Call& call) { return norm_in_groups(call, call[0].shape[call[0].axis(1)]); }},
      {"RMSNormalization", rms_norm}};
}

}  // namespace posescope::onnx
