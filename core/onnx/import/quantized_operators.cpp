// Quantized networks run in floating point, with a rounding wherever the file has integers.
#include <algorithm>

#include "base/error.h"
#include "onnx/import/operators.h"

namespace posescope::onnx {
namespace {

std::vector<float> floats_of(const Call& call, size_t input) {
  const std::vector<double> values = call.build.values(call[input]);
  return {values.begin(), values.end()};
}

/// Reads the scale at this input, and the zero point after it.
Quantization quantization_at(const Call& call, size_t scale, int64_t axis) {
  if (call.integer("block_size", 0) != 0) fail("scales for blocks are not supported");
  Quantization quantization{floats_of(call, scale), {0}, axis};
  const size_t zero = scale + 1;
  if (call.has(zero)) quantization.zero_points = floats_of(call, zero);
  const DType type = call.has(zero) ? call.constant(zero).type : element_type(call.integer("output_dtype", 2));
  quantization.set_range(type, call.has_four_bits(zero) ? 4 : 0);
  return quantization;
}

/// Returns the real numbers of the quantized tensor at this input, whose scale and zero point follow it.
Operand real_input(const Call& call, size_t input, int64_t axis = 1) {
  const Quantization quantization = quantization_at(call, input + 1, axis);
  const Operand& x = call[input];
  if (x.constant) return call.build.dequantized(as_integers(call.build, x).constant, quantization);
  const float scale = quantization.rounding().step;
  if (x.quantization && x.quantization->scales == quantization.scales &&
      x.quantization->zero_points == quantization.zero_points) {
    Operand real = x;
    real.quantization.reset();
    return real;
  }
  const Operand centred =
      call.build.combined(Combine::Kind::subtract, as_integers(call.build, x), number(quantization.zero_points[0]));
  return call.build.combined(Combine::Kind::multiply, centred, number(scale));
}

Operand quantized(Builder& build, const Operand& x, const Quantization& quantization) {
  Operand result = build.rounded(quantization.rounding(), x);
  result.quantization = quantization;
  return result;
}

/// A network that was trained to be quantized keeps its weights as floats, and quantizes them itself.
Operand quantize_weights(const Call& call, const Quantization& quantization) {
  const Operand& x = call[0];
  const Operand scales = call.build.dequantized(number(1).constant.repeated(x.shape),
                                                {.scales = quantization.scales, .axis = quantization.axis});
  const Operand minus_zeros = call.build.dequantized(
      number(0).constant.repeated(x.shape), {.zero_points = quantization.zero_points, .axis = quantization.axis});
  const Tensor whole = x.constant.as(DType::f32).clone();
  for (int64_t i = whole.size(); i-- > 0;) {
    const float steps = std::nearbyint(whole.floats()[i] / scales.constant.floats()[i]);
    whole.floats()[i] = std::clamp(steps - minus_zeros.constant.floats()[i], quantization.least, quantization.most);
  }
  return whole;
}

Operand quantize_linear(const Call& call) {
  if (element_type(std::max<int64_t>(call.integer("precision", 0), 1)) != DType::f32)
    fail("a precision other than float32 is not supported");
  const Quantization quantization = quantization_at(call, 1, call.integer("axis", 1));
  return call[0].constant ? quantize_weights(call, quantization) : quantized(call.build, call[0], quantization);
}

/// Gives the integers, the scale and the zero point, from the range that the tensor has in each run.
Operand dynamic_quantize(const Call& call) {
  Builder& build = call.build;
  using enum Combine::Kind;
  const auto largest = [&](Operand x) {
    for (const int64_t axis : x.order()) x = x.shape[axis] > 1 ? build.reduced(Reduce::Kind::maximum, x, axis) : x;
    return build.activated(Activation::relu, build.reshaped(x, {}));
  };
  const Operand below = largest(build.combined(multiply, call[0], number(-1)));
  const Operand range = build.combined(add, largest(call[0]), below);
  // This is 1 for a tensor of zeros, whose scale is 1, and below 0 for any other.
  const Operand if_blank = build.combined(subtract, number(1), build.combined(multiply, range, number(1e30F)));
  const Operand scale = build.combined(maximum, build.combined(divide, range, number(255)), if_blank);
  if (call.output == 1) return scale;
  const Operand zero = build.rounded({1, 0, 255}, build.combined(divide, below, scale));
  if (call.output == 2) return zero;
  const Operand steps = build.rounded({1, -255, 255}, build.combined(divide, call[0], scale));
  return build.rounded({1, 0, 255}, build.combined(add, steps, zero));
}

/// Makes ConvInteger or MatMulInteger, whose two operands have zero points but no scales.
auto on_integers(const Operators::mapped_type& operation, int64_t weights_axis) {
  return [=](const Call& call) {
    const auto centred = [&](size_t input) -> Operand {
      const Operand x = as_integers(call.build, call[input]);
      const Operand zero = call.has(input + 2) ? call[input + 2] : number(0);
      if (!x.constant) return call.build.combined(Combine::Kind::subtract, x, zero);
      const std::vector<double> zeros = call.build.values(zero);
      return call.build.dequantized(x.constant, {.zero_points = {zeros.begin(), zeros.end()}, .axis = weights_axis});
    };
    return operation(call.with_inputs({centred(0), centred(1)}));
  };
}

/// Makes an operator whose inputs are `operands` quantized tensors, and then its output's scale and zero point.
auto on_quantized(const Operators::mapped_type& operation, size_t operands) {
  return [=](const Call& call) {
    if (call.integer("channels_last", 0) != 0) fail("channels_last is not supported");
    std::vector<std::optional<Operand>> inputs;
    for (size_t i = 0; i < operands; ++i) inputs.emplace_back(real_input(call, 3 * i, -1));
    return quantized(call.build, operation(call.with_inputs(inputs)), quantization_at(call, 3 * operands, 0));
  };
}

/// A bias is in units of the input's scale times the weights'.
std::optional<Operand> real_bias(const Call& call, size_t input) {
  if (!call.has(input)) return std::nullopt;
  std::vector<float> scales = floats_of(call, 4);
  for (float& scale : scales) scale *= call.real(1);
  return call.build.dequantized(call.constant(input), {scales});
}

}  // namespace

Operand as_integers(Builder& build, const Operand& x) {
  if (!x.quantization) return x;
  const Operand steps = build.combined(Combine::Kind::divide, x, number(x.quantization->scales[0]));
  return build.combined(Combine::Kind::add, steps, number(x.quantization->zero_points[0]));
}

Operators quantized_operators(const Operators& floats) {
  const auto dequantize_linear = [](const Call& call) { return real_input(call, 0, call.integer("axis", 1)); };
  const auto conv = [&](const Call& call) {
    const Call real = call.with_inputs({real_input(call, 0), real_input(call, 3, 0), real_bias(call, 8)});
    return quantized(call.build, floats.at("Conv")(real), quantization_at(call, 6, 0));
  };
  const auto gemm = [&](const Call& call) {
    const int64_t axis = call.integer("transB", 0) != 0 ? 0 : 1;
    const Call real = call.with_inputs({real_input(call, 0), real_input(call, 3, axis), real_bias(call, 6)});
    const Operand result = floats.at("Gemm")(real);
    return call.has(7) ? quantized(call.build, result, quantization_at(call, 7, 0)) : result;
  };
  const auto concat = [&](const Call& call) {
    std::vector<std::optional<Operand>> parts;
    for (size_t i = 2; i < call.size(); i += 3) parts.emplace_back(real_input(call, i));
    return quantized(call.build, floats.at("Concat")(call.with_inputs(parts)), quantization_at(call, 0, 0));
  };
  Operators all{{"QuantizeLinear", quantize_linear},
                {"DequantizeLinear", dequantize_linear},
                {"DynamicQuantizeLinear", dynamic_quantize},
                {"ConvInteger", on_integers(floats.at("Conv"), 0)},
                {"MatMulInteger", on_integers(floats.at("MatMul"), -1)},
                {"QLinearConv", conv},
                {"QLinearMatMul", on_quantized(floats.at("MatMul"), 2)},
                // ONNX Runtime's quantizer also writes operators of its own.
                {"com.microsoft.QuantizeLinear", quantize_linear},
                {"com.microsoft.DequantizeLinear", dequantize_linear},
                {"com.microsoft.QGemm", gemm},
                {"com.microsoft.QLinearConcat", concat}};
  for (const std::string type : {"Add", "Mul"}) all["com.microsoft.QLinear" + type] = on_quantized(floats.at(type), 2);
  for (const std::string type : {"Sigmoid", "LeakyRelu", "Softmax", "AveragePool", "GlobalAveragePool"})
    all["com.microsoft.QLinear" + type] = on_quantized(floats.at(type), 1);
  return all;
}

}  // namespace posescope::onnx
