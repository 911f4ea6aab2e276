// These tests are of the backends that hand the network to another maker's runtime.
#include "backends/onnxruntime/onnxruntime.h"
#include "models/families.h"
#include "models/model.h"
#include "networks.h"

namespace posescope::test {
namespace {

class Runtime : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    if (!backend.unavailable_reason().empty()) GTEST_SKIP() << backend.unavailable_reason();
  }

  const Backend& backend = *std::ranges::find(all_backends(), GetParam(), &Backend::name);
};

INSTANTIATE_TEST_SUITE_P(Each, Runtime, testing::Values("openvino-cpu", "onnxruntime-cpu"));

TEST_P(Runtime, AgreesWithReferenceOnRandomNetworks) {
  Networks networks;
  for (int trial = 0; trial < 150; ++trial) {
    networks.make_next();
    const Graph& graph = networks.graph;
    const std::vector<Tensor> input{networks.random.tensor(graph.shape(0), 2)}, expected = expected_of(graph, input);
    const std::vector<Tensor> got = backend.compile(graph, {2})->run(input);
    for (size_t i = 0; i < got.size(); ++i) {
      // A long sum reaches hundreds, where float32's last digit depends on the order of adding.
      const Difference difference = compare(expected[i], got[i]);
      ASSERT_LT(difference.max_abs, std::max(1e-4, 1e-6 * difference.largest_a)) << "trial " << trial;
    }
  }
}

TEST_P(Runtime, KeepsTheOrderOfChannelsThatAreShuffledBeforeAConvolution) {
  for (const Shape& places : {Shape{0, 3, 1, 4, 2, 5}, Shape{0, 2, 4, 1, 3, 5}, Shape{4, 0, 5, 1, 3, 2}}) {
    Networks n;
    const ValueId before = n.conv(n.graph.add_input("x", {1, 4, 4, 3}), 6, 3, 3, {.activation = Activation::relu});
    n.graph.outputs = {n.conv(n.graph.add("shuffle", Gather{3, places}, {before}), 6, 1, 1, {})};
    const std::vector<Tensor> input{n.random.tensor({1, 4, 4, 3})};
    EXPECT_LT(compare(expected_of(n.graph, input)[0], backend.compile(n.graph, {})->run(input)[0]).max_abs, 1e-5);
  }
}

TEST(OnnxRuntimesSplit, NamesWhatIsLeftToTheCpu) {
  using onnxruntime::describe_split;
  const onnxruntime::Assigned device{"CoreMLExecutionProvider", {"Conv", "Relu"}};
  const auto on_cpu = [](const char* type) { return onnxruntime::Assigned{"CPUExecutionProvider", {type}}; };
  EXPECT_EQ(describe_split({device}), "");
  EXPECT_EQ(describe_split({on_cpu("Resize"), on_cpu("Erf"), device, on_cpu("Resize")}),
            "the CPU runs at least 3 of its operators (Erf, Resize)");
  EXPECT_EQ(describe_split({device, device}), "Core ML gets it in 2 pieces, with the CPU between them");
  EXPECT_FAILS(describe_split({on_cpu("Conv")}), "all of this network on the CPU");
}

using OnnxRuntime = Runtime;
INSTANTIATE_TEST_SUITE_P(Cpu, OnnxRuntime, testing::Values("onnxruntime-cpu"));

TEST_P(OnnxRuntime, RunsTheUsersOwnFileWhereItCan) {
  for (const auto& [name, own_file] : {std::pair{network("heatmaps"), true},
                                       {network("simcc17"), true},
                                       {known_network("pixels.onnx"), true},
                                       {known_network("experts.onnx"), true},
                                       {known_network("coarse.onnx"), true},
                                       {known_network("coarse.onnx:precision=float"), false},
                                       {known_network("end-to-end.onnx"), false},
                                       {known_network("yolo.tflite"), false},
                                       {checkpoint("simple"), false}}) {
    const Graph graph = load_model(ModelSpec(name))->graph;
    const auto program = backend.compile(graph, {});
    EXPECT_EQ(program->caveat().empty(), own_file) << name << ": " << program->caveat();
    std::vector<Tensor> input{Random().tensor(program->inputs()[0].shape)};
    for (float& value : std::span(input[0].floats(), input[0].size())) value = std::round(std::abs(2 * value));
    const std::vector<Tensor> expected = expected_of(graph, input), got = program->run(input);
    for (size_t i = 0; i < got.size(); ++i) EXPECT_LT(compare(expected[i], got[i]).max_abs, 1e-3) << name;
  }
}

TEST_P(OnnxRuntime, ShowsAFaultOfTheImport) {
  Graph graph = load_model(ModelSpec(network("simcc17")))->graph;
  const std::vector<Tensor> input{Random().tensor(graph.ports(Direction::input)[0].shape)},
      right = expected_of(graph, input);
  const auto is_conv = [](const Node& node) { return std::holds_alternative<Conv>(node.op); };
  Tensor& bias = graph.values[std::ranges::find_if(graph.nodes, is_conv)->inputs[2]].constant;
  bias = Random().tensor(bias.shape, 5);
  EXPECT_GT(compare(right[0], expected_of(graph, input)[0]).max_abs, 1e-3);
  EXPECT_LT(compare(right[0], backend.compile(graph, {})->run(input)[0]).max_abs, 1e-4);
}

}  // namespace
}  // namespace posescope::test
