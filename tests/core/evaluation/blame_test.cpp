#include "evaluation/network_comparison.h"
#include "support.h"

namespace posescope::test {
namespace {

/// Builds a chain of convolutions. `change` may add nodes after each, and returns what the next one reads.
Graph chain(const std::function<ValueId(Graph&, ValueId, int layer)>& change = {}) {
  Random random;
  Graph graph;
  ValueId x = graph.add_input("x", {1, 8, 8, 16});
  for (int layer = 0; layer < 16; ++layer) {
    const ValueId weights = graph.add_constant("w", random.tensor({16, 1, 1, 16}, 0.43F)),
                  bias = graph.add_constant("b", random.tensor({16}, 0.1F));
    x = graph.add(fmt::format("conv{}", layer), Conv{}, {x, weights, bias});
    if (change) x = change(graph, x, layer);
  }
  graph.outputs = {x};
  return graph;
}

ValueId times(Graph& graph, const std::string& name, ValueId x, float factor) {
  return graph.add(name, Combine{Combine::Kind::multiply},
                   {x, graph.add_constant("factor", Tensor::of({1, 1, 1, 1}, std::array{factor}))});
}

/// Takes the values after the sixth layer far from 1 and back, which changes nothing in float32.
Graph with_detour(float factor) {
  return chain([=](Graph& graph, ValueId x, int layer) {
    if (layer != 5) return x;
    const float half_way = 1 / std::sqrt(factor);
    x = times(graph, "FAULT", times(graph, "near", x, 1 / half_way), 1 / half_way);
    return times(graph, "back", times(graph, "half way", x, half_way), half_way);
  });
}

Graph rounded(const Quantize& in_the_sixth) {
  return chain([=](Graph& graph, ValueId x, int layer) {
    return graph.add(graph.values[x].name + "_quantized", layer == 5 ? in_the_sixth : Quantize{1.F / 256}, {x});
  });
}

LayerComparison compared(const Graph& a, const Graph& b, const Backend& of_b = find_backend("cpu")) {
  Engine engine;
  NetworkComparison comparison({engine}, {&a, &b}, {&find_backend("reference"), &of_b});
  for (const Runner& runner : comparison.runners) copy(Random().tensor({1, 8, 8, 16}), runner.inputs[0]);
  comparison.note(1);
  return comparison.finish();
}

std::string blamed(const LayerComparison& comparison) {
  EXPECT_GE(comparison.layers.size(), 12);
  return comparison.blame ? comparison.blame->layer + ": " + comparison.blame->cause : "none";
}

TEST(Blame, NamesWhereFloat16Fails) {
  const auto in_float16 = [](const Graph& graph) { return blamed(compared(graph, graph, find_backend("ane-sim"))); };
  EXPECT_EQ(in_float16(chain()), "none");
  EXPECT_EQ(in_float16(with_detour(0x1p-22F)), "FAULT: underflow");
  EXPECT_EQ(in_float16(with_detour(0x1p22F)), "FAULT: overflow");
}

TEST(Blame, PassesOverTinyValuesThatStayTiny) {
  Graph graph = chain();
  const ValueId last = graph.outputs[0], scores = times(graph, "scores", times(graph, "small", last, 1e-4F), 1e-4F);
  graph.outputs = {graph.add("rows", Concat{3}, {last, scores}), times(graph, "alone", scores, 0.5F)};
  EXPECT_EQ(blamed(compared(graph, graph, find_backend("ane-sim"))), "none");
}

TEST(Blame, NamesAQuantizationThatStandsOutInEitherOrder) {
  const Graph original = chain(), coarse = rounded({0.5F}), narrow = rounded({1.F / 256, -0.25F, 0.25F});
  EXPECT_EQ(blamed(compared(original, rounded({1.F / 256}))), "none");
  EXPECT_EQ(blamed(compared(original, coarse)), "conv5: quantization");
  EXPECT_EQ(blamed(compared(coarse, original)), "conv5: quantization");
  EXPECT_THAT(compared(original, coarse).blame.value_or(Blame()).explanation, HasSubstr("its scale is 0.5"));
  EXPECT_THAT(compared(original, narrow).blame.value_or(Blame()).explanation,
              testing::ContainsRegex("too narrow: it ends at -?0.25"));
}

TEST(Blame, PassesOverValuesThatTipWhereBothSidesRound) {
  const Graph graph = rounded({1.F / 16});
  const Backend nudged = tampered_backend([](Graph& own) {
    for (Node& node : own.nodes) {
      if (auto* op = std::get_if<Quantize>(&node.op); op != nullptr && op->step > 0.01) op->nudge = 0.01F;
    }
  });
  const LayerComparison comparison = compared(graph, graph, nudged);
  EXPECT_EQ(worst_layers(comparison.layers, 1).at(0).name, "conv5");
  EXPECT_EQ(blamed(comparison), "none");
}

TEST(Blame, TellsANamesakeFromAFault) {
  // One export scales before the layer of this name, and the other after it.
  const auto scaled = [](float before, float after) {
    return chain([=](Graph& graph, ValueId x, int layer) {
      if (layer != 5) return x;
      return times(graph, fmt::format("after {}", after), times(graph, "shared name", x, before), after);
    });
  };
  EXPECT_EQ(blamed(compared(scaled(1, 0.25F), scaled(0.25F, 1))), "none");
  EXPECT_EQ(blamed(compared(scaled(1, 0.25F), scaled(4, 0.25F))), "shared name: other");
}

}  // namespace
}  // namespace posescope::test
