#include "backends/openvino/openvino.h"

#include "networks.h"

namespace posescope::test {
namespace {

TEST(OpenVino, AgreesWithReferenceOnRandomNetworks) {
  const Backend backend = openvino::backend(openvino::Device::cpu);
  if (!backend.unavailable_reason().empty()) GTEST_SKIP() << backend.unavailable_reason();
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

TEST(OpenVino, KeepsTheOrderOfChannelsThatAreShuffledBeforeAConvolution) {
  const Backend backend = openvino::backend(openvino::Device::cpu);
  if (!backend.unavailable_reason().empty()) GTEST_SKIP() << backend.unavailable_reason();
  for (const Shape& places : {Shape{0, 3, 1, 4, 2, 5}, Shape{0, 2, 4, 1, 3, 5}, Shape{4, 0, 5, 1, 3, 2}}) {
    Networks n;
    const ValueId before = n.conv(n.graph.add_input("x", {1, 4, 4, 3}), 6, 3, 3, {.activation = Activation::relu});
    n.graph.outputs = {n.conv(n.graph.add("shuffle", Gather{3, places}, {before}), 6, 1, 1, {})};
    const std::vector<Tensor> input{n.random.tensor({1, 4, 4, 3})};
    EXPECT_LT(compare(expected_of(n.graph, input)[0], backend.compile(n.graph, {})->run(input)[0]).max_abs, 1e-5);
  }
}

}  // namespace
}  // namespace posescope::test
