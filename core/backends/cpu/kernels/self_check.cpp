#include <random>

#include "backends/cpu/cpu.h"
#include "backends/reference/reference.h"
#include "base/error.h"
#include "tensor/compare.h"

namespace posescope::cpu {

std::string self_check(const Kernels& kernels, Precision precision) {
  std::minstd_rand generator(1);
  const auto noise = [&](const Shape& shape, float size) {
    Tensor tensor = Tensor::zeros(DType::f32, shape);
    std::generate_n(tensor.floats(), tensor.size(),
                    [&] { return std::uniform_real_distribution<float>(-size, size)(generator); });
    return tensor;
  };
  Graph graph;
  const auto weights = [&](const Shape& shape, float size) {
    return graph.add_constant("weights", noise(shape, size));
  };
  const auto layer = [&](const Op& op, const std::vector<ValueId>& operands) {
    return graph.outputs.emplace_back(graph.add(std::string(name_of(op)), op, operands));
  };
  const auto linear = [&](ValueId x, int64_t out, Activation activation) {
    const int64_t in = graph.shape(x)[3];
    return layer(Conv{.activation = activation},
                 {x, weights({out, 1, 1, in}, 1 / std::sqrt(static_cast<float>(in))), weights({out}, 1)});
  };

  // The widths give panels of one, two and three vectors, whole and cut short, for every vector length.
  const ValueId x = graph.add_input("x", {1, 1, 37, 20});
  for (const int64_t width : {16, 32, 53}) linear(x, width, Activation::relu6);
  for (const Activation activation : {Activation::relu, Activation::silu, Activation::hard_sigmoid, Activation::erf})
    linear(x, 16, activation);
  layer(Add{Activation::sigmoid}, {linear(x, 20, Activation::gelu), x});
  layer(Prelu{}, {x, weights({20}, 1)});
  for (const int64_t window : {2, 3, 5}) {
    for (const int64_t stride : {1, 2})
      layer(Conv{stride, {2, 2, 2, 2}, true, Activation::relu6},
            {x, weights({1, window, window, 20}, 1), weights({20}, 1)});
  }
  layer(Resize{2, 50}, {layer(LayerNorm{1e-6F}, {layer(Attention{2}, {x, x, x}), weights({20}, 1), weights({20}, 1)})});
  layer(Gather{3, {0, 10, 1, 11, 19, 2, 3, 18}}, {x});
  layer(Conv{2, {1, 1, 1, 1}}, {x, weights({8, 3, 3, 20}, 0.1F), weights({8}, 1)});
  const ValueId picture = layer(Resize{13, 18}, {x});
  layer(Conv{1, {1, 1, 1, 1}}, {picture, weights({9, 3, 3, 20}, 0.1F), weights({9}, 1)});
  layer(Conv{2, {1, 1, 1, 1}, false, Activation::relu},
        {linear(x, 8, Activation::none), weights({9, 3, 3, 8}, 0.1F), weights({9}, 1)});
  if (kernels.reduced || kernels.blas != nullptr)
    linear(linear(x, 2 * block_inputs, Activation::none), 261, Activation::none);

  if (kernels.attention) {
    const ValueId tokens = layer(Gather{2, in_order(bf16_inputs)}, {linear(x, 2 * bf16_inputs, Activation::none)});
    layer(Attention{1}, {tokens, tokens, tokens});
  }

  const std::vector<Tensor> input{noise(graph.shape(x), 2)};
  const auto expected = reference_backend().compile(graph, {})->run(input),
             got = compile(graph, kernels, precision, {})->run(input);
  for (size_t i = 0; i < got.size(); ++i) {
    const double error = compare(expected[i], got[i]).max_abs;
    if (error > (precision == Precision::float32 ? 1e-4 : 5e-2))
      return fmt::format("{} is off by {:.2g}", graph.values[graph.outputs[i]].name, error);
  }
  return "";
}

}  // namespace posescope::cpu
