#include <future>
#include <numeric>

#include "backends/cpu/cpu.h"
#include "graph/rewrites.h"
#include "networks.h"

namespace posescope::test {
namespace {

using cpu::Precision;

TEST(Cpu, AgreesWithReferenceOnRandomNetworksForEveryKernelSet) {
  Networks networks;
  for (int trial = 0; trial < 300; ++trial) {
    networks.make_next();
    const Graph& graph = networks.graph;
    const std::vector<Tensor> input{networks.random.tensor(graph.shape(0), 2)}, expected = expected_of(graph, input);
    for (const cpu::Kernels& kernels : cpu::executable_kernels(Precision::float32)) {
      const auto program =
          cpu::compile(graph, kernels, Precision::float32, {static_cast<int>(networks.random.between(1, 5))});
      program->run(tensors_for(program->inputs()));  // what a run leaves behind must not matter
      const std::vector<Tensor> got = program->run(input);
      for (size_t i = 0; i < got.size(); ++i)
        ASSERT_LT(compare(expected[i], got[i]).max_abs, 1e-4) << kernels.name << ", trial " << trial;
    }
  }
}

TEST(Cpu, ATwinGivesTheSameWhileItsOriginalRuns) {
  Networks networks;
  for (int trial = 0; trial < 60; ++trial) {
    if (trial % 10 == 0)
      networks.make_wide();
    else
      networks.make_next();
    const Graph& graph = networks.graph;
    const std::vector<Tensor> first{networks.random.tensor(graph.shape(0), 2)},
        second{networks.random.tensor(graph.shape(0), 2)};
    const Precision precision = std::array{Precision::float32, Precision::bfloat16, Precision::int8}[trial % 3];
    for (const cpu::Kernels& kernels : cpu::executable_kernels(precision)) {
      const auto original = cpu::compile(graph, kernels, precision, {2});
      const auto twin = original->twin(graph);
      const Tensor expected = original->run(first).back();
      const auto meanwhile = std::async(std::launch::async, [&] { original->run(second); });
      ASSERT_EQ(compare(expected, twin->run(first).back()).max_abs, 0) << kernels.name << ", trial " << trial;
    }
  }
}

/// Calls `check(kernels, precision)` for each way to do a wide linear layer.
template <class Check>
void for_each_wide_kernel(const Check& check, bool negative_weights = true) {
  for (const Precision precision : {Precision::float32, Precision::bfloat16, Precision::int8}) {
    for (const cpu::Kernels& kernels : cpu::executable_kernels(precision)) {
      // Bochs 3.0 takes AMX's signed bytes for unsigned ones.
      if (negative_weights && precision == Precision::int8 && kernels.name.ends_with("AMX") &&
          !environment("BOCHS").empty())
        continue;
      SCOPED_TRACE(fmt::format("{}, precision {}", kernels.name, static_cast<int>(precision)));
      check(kernels, precision);
    }
  }
}

TEST(Cpu, WideLayersLoseNoMoreThanTheirRounding) {
  Networks networks;
  for (int trial = 0; trial < 12; ++trial) {
    networks.make_wide();
    const Graph& graph = networks.graph;
    const bool negative_weights = trial % 2 == 0;
    if (const Tensor& w = graph.values[graph.nodes[0].inputs[1]].constant; !negative_weights)
      std::transform(w.floats(), w.floats() + w.size(), w.floats(), [](float weight) { return std::abs(weight); });
    const std::vector<Tensor> input{networks.random.tensor(graph.shape(0), 2)}, expected = expected_of(graph, input);
    for_each_wide_kernel(
        [&](const cpu::Kernels& kernels, Precision precision) {
          // Uniform values are off by 0.2% in bfloat16, by 0.4% in 8 bits, and by 1.5% for narrow sums.
          const double limit = !kernels.reduced                                   ? 1e-5
                               : precision == Precision::bfloat16                 ? 4e-3
                               : kernels.reduced->encoding == cpu::Encoding::int8 ? 8e-3
                                                                                  : 2.5e-2;
          const auto program =
              cpu::compile(graph, kernels, precision, {static_cast<int>(networks.random.between(1, 5))});
          EXPECT_LT(compare(expected[0], program->run(input)[0]).relative(), limit) << "trial " << trial;
        },
        negative_weights);
  }
}

void expect_like_reference(Networks& n, const std::vector<cpu::Kernels>& sets, int trial) {
  const std::vector<Tensor> input{n.random.tensor(n.graph.shape(n.graph.inputs[0]), 2)},
      expected = expected_of(n.graph, input);
  for (const cpu::Kernels& kernels : sets) {
    const Tensor got = cpu::compile(n.graph, kernels, Precision::float32, {1 + trial % 4})->run(input)[0];
    EXPECT_LT(compare(expected[0], got).max_abs, 1e-4) << kernels.name << ", trial " << trial;
  }
}

TEST(Cpu, WinogradAgreesWithReferenceAtEveryEdge) {
  for (int trial = 0; trial < 24; ++trial) {
    Networks n;
    n.random.generator.seed(trial);
    const auto margin = [&] { return n.random.between(0, 2); };
    const ValueId x =
        n.graph.add_input("x", {1, n.random.between(16, 25), n.random.between(16, 25), n.random.between(8, 35)});
    const Activation activation = std::array{Activation::none, Activation::silu, Activation::gelu}[trial % 3];
    const ValueId y =
        n.conv(x, n.random.between(8, 52), 3, 3, {1, {margin(), margin(), margin(), margin()}, false, activation});
    n.graph.outputs = {trial % 2 == 0 ? y
                                      : n.graph.add("add", Add{Activation::relu}, {y, n.weights(n.graph.shape(y))})};
    std::vector<cpu::Kernels> sets = cpu::executable_kernels(Precision::float32);
    for (cpu::Kernels& kernels : sets) kernels.im2col = nullptr;  // The plain way can't run.
    expect_like_reference(n, sets, trial);
  }
}

TEST(Cpu, LongLinesAgreeWithReferenceAtEveryEdge) {
  for (int trial = 0; trial < 24; ++trial) {
    Networks n;
    n.random.generator.seed(trial);
    const int64_t window = n.random.between(1, 6), stride = n.random.between(1, 3);
    const auto margin = [&] { return n.random.between(0, window); };
    const ValueId x = n.graph.add_input("x", {1, 9, stride * n.random.between(46, 120), n.random.between(1, 5)});
    n.graph.outputs = {
        n.conv(x, n.random.between(1, 52), window, window, {stride, {margin(), margin(), margin(), margin()}})};
    expect_like_reference(n, cpu::executable_kernels(Precision::float32), trial);
  }
}

TEST(Cpu, AQuantizedNetworkKeepsItsOwnLevelsInIntegers) {
  for (int trial = 0; trial < 8; ++trial) {
    Networks n;
    n.random.generator.seed(trial);
    const auto rounded = [&](ValueId id, float step, float zero) {
      return n.graph.add("round", Quantize{step, -zero * step, (255 - zero) * step}, {id});
    };
    const ValueId x = n.graph.add_input("x", {1, 14, 15, 8 * n.random.between(1, 3)});
    const ValueId sum = n.conv(rounded(x, 0.013F, 100), n.random.between(8, 50), 3, 3, {2, {1, 1, 1, 1}});
    Value& weights = n.graph.values[n.graph.nodes.back().inputs[1]];
    weights.step = 0.0031F;
    for (float& weight : std::span(weights.constant.floats(), weights.constant.size()))
      weight = Quantize{weights.step}(weight);
    const ValueId y = rounded(sum, 0.0097F, 131);
    const ValueId gate = rounded(n.graph.add("sigmoid", Activate{Activation::sigmoid}, {y}), 0.0039F, 0);
    const ValueId silu = rounded(n.graph.add("silu", Combine{Combine::Kind::multiply}, {y, gate}), 0.0041F, 70);
    n.graph = with_outputs(n.graph, {trial % 2 == 0 ? silu : y});
    const std::vector<Tensor> input{n.random.tensor(n.graph.shape(x), 2)};
    const Tensor expected = expected_of(n.graph, input)[0];
    for (const cpu::Kernels& kernels : cpu::executable_kernels(Precision::int8)) {
      SCOPED_TRACE(fmt::format("{}, trial {}", kernels.name, trial));
      const auto program = cpu::compile(n.graph, kernels, Precision::int8, {2});
      const Tensor got = program->run(input)[0];
      EXPECT_EQ(program->reduced_share(), 1);
      EXPECT_FALSE(program->emulates_integers());
      EXPECT_LT(compare(expected, got).relative(), 3e-2);
      if (kernels.bands->narrow_sums) continue;  // Those round the weights again.
      const int64_t same = std::transform_reduce(got.floats(), got.floats() + got.size(), expected.floats(), 0,
                                                 std::plus(), std::equal_to());
      EXPECT_GT(same, 0.995 * static_cast<double>(got.size()));  // A near tie may round either way.
    }
  }
}

TEST(Cpu, ReducedConvolutionsLoseNoMoreThanTheirRoundingOnAnyCountOfThreads) {
  for (int trial = 0; trial < 24; ++trial) {
    Networks n;
    n.random.generator.seed(trial);
    const int64_t window = std::array{1, 3, 3, 5}[trial % 4], stride = window == 3 ? 2 : n.random.between(1, 2);
    const auto margin = [&] { return n.random.between(0, window - 1); };
    const ValueId x =
        n.graph.add_input("x", {1, n.random.between(12, 30), n.random.between(12, 30), 8 * n.random.between(1, 3)});
    const ValueId joined = trial % 8 < 4 ? x : n.graph.add("join", Concat{3}, {x, x});
    const ValueId y = n.conv(joined, n.random.between(8, 50), window, window,
                             {stride, {margin(), margin(), margin(), margin()}, false, Activation::silu});
    n.graph.outputs = {trial % 3 == 0 ? n.graph.add("add", Add{}, {y, n.weights(n.graph.shape(y))}) : y};
    const std::vector<Tensor> input{n.random.tensor(n.graph.shape(x), 2)}, expected = expected_of(n.graph, input);
    for_each_wide_kernel([&](const cpu::Kernels& kernels, Precision precision) {
      if (!kernels.bands) return;
      SCOPED_TRACE(fmt::format("trial {}", trial));
      const auto program = cpu::compile(n.graph, kernels, precision, {1});
      const Tensor got = program->run(input)[0];
      EXPECT_GT(program->reduced_share(), 0.9);
      // Uniform inputs and weights are each off by 0.4% in 8 bits. Narrow sums leave a weight under a third of the
      // levels.
      const double limit = kernels.bands->narrow_sums ? 2e-2 : 8e-3;
      EXPECT_LT(compare(expected[0], got).relative(), precision == Precision::bfloat16 ? 4e-3 : limit);
      EXPECT_EQ(compare(got, cpu::compile(n.graph, kernels, precision, {3})->run(input)[0]).max_abs, 0);
    });
  }
}

// Sums are largest where all inputs are at their top level, and neighbouring weights have one sign.
TEST(Cpu, ConvolutionsIn8BitsNeverOverflowAndKeepANan) {
  constexpr int64_t patterns = 256;
  std::vector<float> weights;
  for (int64_t pattern = 0; pattern < patterns; ++pattern) {
    for (int bit = 0; bit < 8; ++bit) weights.push_back((pattern >> bit & 1) != 0 ? 1 : -1);
  }
  Graph graph;
  graph.outputs = {
      graph.add("sum", Conv{.activation = Activation::relu},
                {graph.add_input("x", {1, 4, 4, 8}), graph.add_constant("w", Tensor::of({patterns, 1, 1, 8}, weights)),
                 graph.add_constant("b", Tensor::of({patterns}, std::vector<float>(patterns, 10)))})};
  for (const cpu::Kernels& kernels : cpu::executable_kernels(Precision::int8)) {
    const std::vector<Tensor> input{Tensor::of({1, 4, 4, 8}, std::vector<float>(128, 1))};
    const auto program = cpu::compile(graph, kernels, Precision::int8, {});
    EXPECT_EQ(program->reduced_share(), 1);
    EXPECT_LT(compare(expected_of(graph, input)[0], program->run(input)[0]).max_abs, 1e-4) << kernels.name;
    input[0].floats()[77] = NAN;
    EXPECT_GT(statistics(program->run(input)[0]).not_finite, 0) << kernels.name;
  }
}

// Asking for a value in between keeps its step apart, and makes the next one encode it afresh.
TEST(Cpu, WideLayersGiveTheSameWhenTheyShareSteps) {
  Networks n;
  const ValueId x = n.graph.add_input("x", {1, 3, 15, 128});
  const ValueId hidden = n.conv(x, 384, 1, 1, {.activation = Activation::gelu}), first = n.conv(hidden, 260, 1, 1, {});
  const ValueId second = n.conv(x, 256, 1, 1, {}), third = n.conv(x, 270, 1, 1, {});
  const std::vector<Tensor> input{n.random.tensor(n.graph.shape(x), 2)};
  for_each_wide_kernel([&](const cpu::Kernels& kernels, Precision precision) {
    const auto run = [&](const std::vector<ValueId>& outputs) {
      return cpu::compile(with_outputs(n.graph, outputs), kernels, precision, {3})->run(input);
    };
    const std::vector<Tensor> together = run({first, second, third});
    EXPECT_EQ(compare(together[0], run({first, hidden})[0]).max_abs, 0);
    EXPECT_EQ(compare(together[1], run({second})[0]).max_abs, 0);
    EXPECT_EQ(compare(together[2], run({third})[0]).max_abs, 0);
  });
}

TEST(Cpu, AttentionLosesNoMoreThanItsRounding) {
  for (const Shape& shape : {Shape{1, 4, 8, 192}, Shape{1, 16, 8, 64}, Shape{1, 5, 8, 64}}) {
    Networks n;
    const ValueId x = n.graph.add_input("x", shape);
    n.graph.outputs = {n.graph.add("attention", Attention{2}, {x, n.weights(shape), n.weights(shape)})};
    const std::vector<Tensor> input{n.random.tensor(shape, 4)}, expected = expected_of(n.graph, input);
    for_each_wide_kernel([&](const cpu::Kernels& kernels, Precision precision) {
      // Two products, each as in a wide layer.
      EXPECT_LT(compare(expected[0], cpu::compile(n.graph, kernels, precision, {2})->run(input)[0]).relative(),
                kernels.attention ? 8e-3 : 1e-5);
    });
  }
}

TEST(Cpu, TransposesLargeInputsAsItCopiesThem) {
  for (const Shape& axes : {Shape{0, 2, 3, 1}, Shape{0, 3, 2, 1}, Shape{0, 1, 2, 3}}) {
    Networks n;
    const Tensor x = n.random.tensor({1, 3, 77, 79});
    n.graph.outputs = {n.graph.add("turn", Transpose{axes}, {n.graph.add_input("x", x.shape)})};
    for (const cpu::Kernels& kernels : cpu::executable_kernels(Precision::float32)) {
      const Tensor got = cpu::compile(n.graph, kernels, Precision::float32, {3})->run(std::vector{x})[0];
      EXPECT_EQ(compare(x.permuted(axes), got).max_abs, 0) << kernels.name;
    }
  }
}

TEST(Cpu, EveryKernelSetPassesItsCheckAndABrokenOneFails) {
  for (const cpu::Kernels& kernels : cpu::executable_kernels(Precision::float16))
    EXPECT_EQ(cpu::self_check(kernels, Precision::float16), "");
  for_each_wide_kernel([](cpu::Kernels kernels, Precision precision) {
    std::cout << (!kernels.reduced               ? "float32"
                  : precision == Precision::int8 ? "int8"
                                                 : "bfloat16")
              << " kernels: " << kernels.name << "\n";
    EXPECT_EQ(cpu::self_check(kernels, precision), "");
    if (kernels.reduced) {
      kernels.reduced->gemm = [](const cpu::ReducedGemmArgs&) {};
      EXPECT_THAT(cpu::self_check(kernels, precision), HasSubstr("conv is off"));
    }
    kernels.softmax = [](float*, float, int64_t) {};
    EXPECT_THAT(cpu::self_check(kernels, precision), HasSubstr("attention is off"));
  });
}

TEST(Cpu, KeepsANanThroughEveryActivation) {
  for (const Activation activation : {Activation::relu, Activation::relu6, Activation::gelu, Activation::sigmoid,
                                      Activation::silu, Activation::hard_sigmoid, Activation::erf, Activation::exp}) {
    Networks n;
    n.graph.outputs = {n.conv(n.graph.add_input("x", {1, 1, 8, 128}), 256, 1, 1, {.activation = activation})};
    const std::vector<Tensor> input{n.random.tensor({1, 1, 8, 128})};
    input[0].floats()[5] = NAN;
    for_each_wide_kernel([&](const cpu::Kernels& kernels, Precision precision) {
      EXPECT_EQ(statistics(cpu::compile(n.graph, kernels, precision, {})->run(input)[0]).not_finite, 256)
          << "activation " << static_cast<int>(activation);
    });
  }
}

// Sums are largest where the inputs point the same way as a column of weights.
TEST(Cpu, Int8NeverOverflows) {
  Random random;
  constexpr int64_t size = 256;
  std::vector<float> values(size * 128);
  for (int64_t row = 0; row < size; ++row) {
    for (int64_t used = row / 2 + 1; used > 0; --used)
      values[row * 128 + (row % 4 < 2 ? used - 1 : random.between(0, 127))] = row % 2 == 0 || used % 3 == 0 ? 1 : -1;
  }
  Graph graph;
  graph.outputs = {graph.add(
      "sum", Conv{},
      {graph.add_input("x", {1, 1, size, 128}), graph.add_constant("w", Tensor::of({size, 1, 1, 128}, values)),
       graph.add_constant("b", Tensor::zeros(DType::f32, {size}))})};
  const std::vector<Tensor> input{Tensor::of({1, 1, size, 128}, values)}, expected = expected_of(graph, input);
  for_each_wide_kernel([&](const cpu::Kernels& kernels, Precision precision) {
    const Difference difference = compare(expected[0], cpu::compile(graph, kernels, precision, {})->run(input)[0]);
    EXPECT_LT(difference.max_abs, 0.03 * difference.largest_a);
  });
}

TEST(Simulator, RoundsEachOperatorAndOverflowsLikeFloat16) {
  Graph graph;
  const ValueId x = graph.add_input("x", {3});
  graph.outputs = {
      graph.add("sum", Add{}, {x, graph.add_constant("c", Tensor::of({3}, std::array{1.0F, 40000.0F, 1e-12F}))})};
  const auto got = cpu::simulator_backend().compile(graph, {})->run(
      std::vector{Tensor::of({3}, std::array{2048.0F, 40000.0F, 0.0F})});
  EXPECT_THAT(values_of(got[0]), testing::ElementsAre(2048, INFINITY, 0));
}

TEST(Rewrites, TheDecodersShortcutEqualsThePlainWay) {
  for (const int64_t scale : {2, 3, 4}) {
    Networks n;
    const ValueId active = n.graph.add("relu", Activate{Activation::relu}, {n.graph.add_input("x", {1, 5, 4, 48})});
    n.graph.outputs = {n.conv(n.graph.add("up", Resize{5 * scale, 4 * scale}, {active}), 5, 3, 3, {1, {1, 1, 1, 1}})};
    const Graph shortcut = convolve_by_taps(n.graph);
    EXPECT_DOUBLE_EQ(shortcut.flops() * static_cast<double>(scale * scale), n.graph.flops());
    const std::vector<Tensor> input{n.random.tensor({1, 5, 4, 48})};
    EXPECT_LT(compare(expected_of(n.graph, input)[0], expected_of(shortcut, input)[0]).max_abs, 1e-5);
  }
}

TEST(Graph, RefusesWhatDoesNotFit) {
  Graph graph;
  const ValueId x = graph.add_input("x", {1, 4, 4, 3});
  EXPECT_FAILS(graph.add("sum", Add{}, {x, graph.add_input("y", {1, 4, 4, 2})}),
               "layer 'sum' (add): input 1 must have shape [1, 4, 4, 3]");
  EXPECT_FAILS(for (int i = 0; i < 9; ++i) graph.add("big", Resize{16000, 16000}, {x}), "more than the limit of 16 GB");
}

TEST(Backends, StartNoMoreThreadsThanThereAreCores) {
  if (!fs::exists("/proc/self/task")) GTEST_SKIP() << "threads are counted in /proc";
  const auto threads = [] { return std::distance(fs::directory_iterator("/proc/self/task"), {}); };
  Networks networks;
  networks.make_wide();
  for (const char* name : {"reference", "cpu", "ane-sim"}) {
    const auto before = threads();
    const auto program = find_backend(name).compile(networks.graph, {available_cores() + 8});
    EXPECT_LT(threads() - before, available_cores()) << name;
  }
}

}  // namespace
}  // namespace posescope::test
