#include <algorithm>
#include <cfloat>

#include "base/error.h"
#include "importer/functions.h"
#include "onnx/import/operators.h"

namespace posescope::onnx {
namespace {

using enum Combine::Kind;

auto combining(Combine::Kind kind) {
  return [=](const Call& call) {
    Operand x = call[0];
    for (size_t i = 1; i < call.size(); ++i) x = call.build.combined(kind, x, call[i]);
    return x;
  };
}

auto activating(Activation activation) {
  return [=](const Call& call) { return call.build.activated(activation, call[0]); };
}

using Three = std::array<double, 3>;

/// Makes an operator that works only on constants, as shape arithmetic needs. The result has the last input's type,
/// unless it is a truth value.
auto on_constants(double (*function)(const Three&), bool is_truth = false) {
  return [=](const Call& call) {
    if (call.size() > 3) fail("it has too many inputs");
    Shape shape = call.constant(0).shape;
    for (size_t i = 1; i < call.size(); ++i) shape = broadcast(shape, call.constant(i).shape);
    std::array<std::vector<double>, 3> in;
    for (size_t i = 0; i < in.size(); ++i)
      in[i] = call.build.values(call.constant(i < call.size() ? i : 0).repeated(shape));
    for (size_t i = 0; i < in[0].size(); ++i) in[0][i] = function({in[0][i], in[1][i], in[2][i]});
    return call.build.constant(is_truth ? DType::boolean : call.constant(call.size() - 1).type, shape, in[0]);
  };
}

Operand modulo(const Call& call) {
  if (call.integer("fmod", 0) != 0) return on_constants([](const Three& x) { return std::fmod(x[0], x[1]); })(call);
  return on_constants([](const Three& x) { return x[0] - x[1] * std::floor(x[0] / x[1]); })(call);
}

Operand power(const Call& call) {
  const Operand& x = call[0];
  const float exponent = call.real(1);
  if (exponent == 1) return x;
  if (x.constant) {
    std::vector<double> values = call.build.values(x);
    for (double& value : values) value = std::pow(value, exponent);
    return call.build.constant(x.constant.type, x.shape, values);
  }
  if (exponent == 0.5F) return call.build.activated(Activation::sqrt, x);
  if (exponent == -0.5F) return call.build.combined(divide, number(1), call.build.activated(Activation::sqrt, x));
  if (exponent != 2 && exponent != 3) fail("only the powers -0.5, 0.5, 2 and 3 are supported");
  const Operand square = call.build.combined(multiply, x, x);
  return exponent == 2 ? square : call.build.combined(multiply, square, x);
}

Operand clip(const Call& call) {
  // The bounds were attributes before opset 11.
  const auto bound = [&](size_t input, const char* name) -> std::optional<Operand> {
    if (call.has(input)) return call[input];
    const float stated = call.real(name, NAN);
    return std::isnan(stated) ? std::nullopt : std::optional(number(stated));
  };
  const auto is = [&](const std::optional<Operand>& given, double value) {
    return given && given->constant && call.build.values(*given) == std::vector{value};
  };
  const std::optional<Operand> least = bound(1, "min"), most = bound(2, "max");
  Operand x = call[0];
  if (!x.constant && is(least, 0) && is(most, 6)) return call.build.activated(Activation::relu6, x);
  if (least && !is(least, -FLT_MAX)) x = call.build.combined(maximum, x, *least);
  return most && !is(most, FLT_MAX) ? call.build.combined(minimum, x, *most) : x;
}

/// Computes αx + β, held within 0 and 1. The graph's own activation has PyTorch's α and β.
Operand hard_sigmoid(const Call& call) {
  const float slope = 6 * call.real("alpha", 0.2F), shift = 6 * call.real("beta", 0.5F) - 3;
  Operand x = call[0];
  if (std::abs(slope - 1) > 1e-6F) x = call.build.combined(multiply, x, number(slope));
  if (shift != 0) x = call.build.combined(add, x, number(shift));
  return call.build.activated(Activation::hard_sigmoid, x);
}

Operand gelu(const Call& call) {
  if (call.choice("approximate", {"none", "tanh"}) == "tanh") return approximate_gelu(call.build, call[0]);
  return call.build.activated(Activation::gelu, call[0]);
}

Operand softmax(const Call& call) {
  const Operand& x = call[0];
  const bool old = call.file.opset < 13;  // An old softmax runs over all the axes from the given one on.
  const int64_t axis = call.build.mixing_axis(x, call.integer("axis", old ? 1 : -1));
  if (!old) return call.build.along(axis, Softmax{}, x);
  return call.build.reshaped(call.build.along(axis, Softmax{}, flattened_from(call.build, x, axis)), x.shape);
}

/// Reduces along the axes that the node names.
Operand reduced(Reduce::Kind kind, const Call& call, Operand x) {
  Shape axes = call.list("axes", 1), shape = x.shape;
  if (axes.empty() && call.integer("noop_with_empty_axes", 0) == 0) axes = in_order(x.rank());
  if (axes.empty() && kind == Reduce::Kind::length) return call.build.activated(Activation::abs, x);
  for (const int64_t axis : axes) {
    x = call.build.reduced(kind, x, call.build.mixing_axis(x, axis));
    shape[x.axis(axis)] = call.integer("keepdims", 1) != 0 ? 1 : -1;
  }
  std::erase(shape, -1);
  return call.build.reshaped(x, shape);
}

auto reducing(Reduce::Kind kind) {
  return [=](const Call& call) { return reduced(kind, call, call[0]); };
}

Operand sum_of_squares(const Call& call) {
  return reduced(Reduce::Kind::sum, call, call.build.combined(multiply, call[0], call[0]));
}

auto pooling(Reduce::Kind kind) {
  return [=](const Call& call) {
    Operand x = call[0];
    for (int64_t axis = 2; axis < x.rank(); ++axis) x = call.build.reduced(kind, x, axis);
    return x;
  };
}

}  // namespace

Operators arithmetic_operators() {
  return {{"Add", combining(add)},
          {"Sum", combining(add)},
          {"Sub", combining(subtract)},
          {"Mul", combining(multiply)},
          {"Div", combining(divide)},
          {"Max", combining(maximum)},
          {"Min", combining(minimum)},
          {"Neg", [](const Call& call) { return call.build.combined(multiply, call[0], number(-1)); }},
          {"Reciprocal", [](const Call& call) { return call.build.combined(divide, number(1), call[0]); }},
          {"Pow", power},
          {"Clip", clip},
          {"Relu", activating(Activation::relu)},
          {"Sigmoid", activating(Activation::sigmoid)},
          {"Erf", activating(Activation::erf)},
          {"Exp", activating(Activation::exp)},
          {"Sqrt", activating(Activation::sqrt)},
          {"Abs", activating(Activation::abs)},
          {"Log", activating(Activation::log)},
          {"Sin", activating(Activation::sin)},
          {"Cos", activating(Activation::cos)},
          {"Elu", [](const Call& call) { return elu(call.build, call[0], call.real("alpha", 1)); }},
          {"Mish", [](const Call& call) { return mish(call.build, call[0]); }},
          {"Softplus", [](const Call& call) { return softplus(call.build, call[0]); }},
          {"Swish", [](const Call& call) { return swish(call.build, call[0], call.real("alpha", 1)); }},
          {"HardSigmoid", hard_sigmoid},
          {"HardSwish", [](const Call& call) { return hard_swish(call.build, call[0]); }},
          {"LeakyRelu",
           [](const Call& call) { return leaky_relu(call.build, call[0], number(call.real("alpha", 0.01F))); }},
          {"PRelu", [](const Call& call) { return leaky_relu(call.build, call[0], call[1]); }},
          {"Tanh", [](const Call& call) { return hyperbolic_tangent(call.build, call[0]); }},
          {"Gelu", gelu},
          {"Softmax", softmax},
          {"ReduceSum", reducing(Reduce::Kind::sum)},
          {"ReduceMean", reducing(Reduce::Kind::mean)},
          {"ReduceMax", reducing(Reduce::Kind::maximum)},
          {"ReduceL2", reducing(Reduce::Kind::length)},
          {"ReduceSumSquare", sum_of_squares},
          {"GlobalAveragePool", pooling(Reduce::Kind::mean)},
          {"GlobalMaxPool", pooling(Reduce::Kind::maximum)},
          {"Round", [](const Call& call) { return call.build.rounded({.step = 1}, call[0]); }},
          {"Mod", modulo},
          {"Floor", on_constants([](const Three& x) { return std::floor(x[0]); })},
          {"Ceil", on_constants([](const Three& x) { return std::ceil(x[0]); })},
          {"Where", on_constants([](const Three& x) { return x[0] != 0 ? x[1] : x[2]; })},
          {"Not", on_constants([](const Three& x) -> double { return x[0] == 0; }, true)},
          {"Equal", on_constants([](const Three& x) -> double { return x[0] == x[1]; }, true)},
          {"Less", on_constants([](const Three& x) -> double { return x[0] < x[1]; }, true)},
          {"Greater", on_constants([](const Three& x) -> double { return x[0] > x[1]; }, true)}};
}

}  // namespace posescope::onnx
