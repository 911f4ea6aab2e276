#include "backends/not_finite.h"

#include "networks.h"

namespace posescope::test {
namespace {

/// A graph of one input, whose elements are all 300.
struct NotFinite : testing::Test, Networks {
  ValueId add(const char* name, Combine::Kind kind, ValueId a, ValueId b) {
    return graph.add(name, Combine{kind}, {a, b});
  }

  std::string fault_of(ValueId output, const char* backend_name, float value = 300) {
    graph.outputs = {output};
    const Backend& backend = find_backend(backend_name);
    const std::vector input{Tensor::of({1}, std::array{value}).repeated(graph.shape(x)).clone()};
    const auto program = backend.compile(graph, {});
    return explain_not_finite(graph, backend, *program, input, program->run(input));
  }

  ValueId x = graph.add_input("x", {1, 2, 3, 9});
  ValueId square = add("square", Combine::Kind::multiply, x, x);
};

TEST_F(NotFinite, AnOverflowThatEndsInZerosIsNamed) {
  const ValueId quotient = add("quotient", Combine::Kind::divide, x, square);
  EXPECT_THAT(fault_of(quotient, "ane-sim"), HasSubstr("layer 'square' is NaN or infinite in float16"));
  EXPECT_EQ(fault_of(quotient, "ane-sim", 200), "");
  EXPECT_EQ(fault_of(quotient, "cpu"), "");
}

TEST_F(NotFinite, AnOverflowBeforeASigmoidIsNoFault) {
  const ValueId cube = add("cube", Combine::Kind::multiply, square, x);
  EXPECT_EQ(fault_of(graph.add("gate", Activate{Activation::sigmoid}, {cube}), "ane-sim"), "");
}

TEST_F(NotFinite, OutputsAreTracedBackToTheirLayerOnEveryBackend) {
  const ValueId power = graph.add("power", Activate{Activation::exp}, {square});
  const ValueId last = conv(add("difference", Combine::Kind::subtract, power, x), 4, 1, 1, {});
  for (const char* backend : {"cpu", "reference"})
    EXPECT_THAT(fault_of(last, backend), HasSubstr("first shows in layer 'power'")) << backend;
}

TEST(AllFinite, FindsAFaultInAnyPlace) {
  for (const float bad : {NAN, INFINITY, -INFINITY}) {
    std::vector<float> values(37, 3e38F);
    for (float& value : values) {
      EXPECT_TRUE(all_finite(Tensor::of({37}, values)));
      const float before = std::exchange(value, bad);
      EXPECT_FALSE(all_finite(Tensor::of({37}, values)));
      value = before;
    }
  }
}

}  // namespace
}  // namespace posescope::test
