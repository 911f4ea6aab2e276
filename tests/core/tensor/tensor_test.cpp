#include "support.h"

namespace posescope::test {
namespace {

using testing::ElementsAre;

TEST(Tensor, ViewsShareTheirData) {
  std::array<float, 6> memory{0, 1, 2, 3, 4, 5};
  const Tensor whole = Tensor::view(DType::f32, {2, 3}, memory.data()), part = whole.slice(1, 1, 3);
  EXPECT_THAT(values_of(part.permuted({1, 0})), ElementsAre(1, 4, 2, 5));
  copy(Tensor::of({2, 2}, std::array{9.0F, 8.0F, 7.0F, 6.0F}), part);
  EXPECT_THAT(memory, ElementsAre(0, 9, 8, 3, 7, 6));
  EXPECT_FAILS(whole.slice(1, 2, 4), "lies outside");
}

TEST(Tensor, CopiesBetweenRandomStrides) {
  Random random;
  // A part of a larger tensor whose axes lie in a random order, and all of that tensor.
  const auto scattered = [&](const Shape& shape, DType type) {
    Shape order{0, 1, 2, 3}, stored(4), back(4);
    for (size_t i = 1; i < 4; ++i) std::swap(order[i], order[random.between(0, i)]);
    for (int64_t i = 0; i < 4; ++i) {
      stored[i] = shape[order[i]] + random.between(0, 2);
      back[order[i]] = i;
    }
    const Tensor whole = Tensor::zeros(type, stored);
    Tensor part = whole.permuted(back);
    for (size_t axis = 0; axis < 4; ++axis) part = part.slice(axis, part.shape[axis] - shape[axis], part.shape[axis]);
    return std::pair(part, whole);
  };
  for (int trial = 0; trial < 200; ++trial) {
    const Shape shape{random.between(1, 3), random.between(1, 6), random.between(1, 6), random.between(1, 18)};
    const Tensor from = scattered(shape, DType::f32).first;
    std::vector<float> expected;
    for (int64_t i = 0; i < count(shape); ++i) {
      const Shape at = index_of(i, shape);
      from.floats()[std::inner_product(at.begin(), at.end(), from.strides.begin(), int64_t{0})] =
          expected.emplace_back(i + 1);
    }
    const auto [to, whole] = scattered(shape, std::array{DType::f32, DType::f16, DType::i32}[trial % 3]);
    copy(from, to);
    ASSERT_THAT(values_of(to), testing::ElementsAreArray(expected)) << "trial " << trial;
    ASSERT_EQ(std::ranges::count(values_of(whole), 0), whole.size() - to.size()) << "trial " << trial;
  }
}

TEST(Tensor, RoundsAsIeeeSays) {
  for (uint32_t bits = 0; bits < 0x10000; ++bits) {
    const auto value = static_cast<float>(Half{static_cast<uint16_t>(bits)});
    if (!std::isnan(value)) ASSERT_EQ(Half::from(value).bits, bits);
  }
  for (const auto& [value, bits] : {std::pair{1.0F, 0x3c00},
                                    {1 + 0x1p-11F, 0x3c00},
                                    {1 + 0x3p-11F, 0x3c02},
                                    {65519.0F, 0x7bff},
                                    {65520.0F, 0x7c00},
                                    {0x1p-24F, 1},
                                    {1e-12F, 0}})
    EXPECT_EQ(Half::from(value).bits, bits);
  EXPECT_EQ(BrainFloat::from(1 + 0x3p-8F).bits, 0x3f82);
  EXPECT_THAT(values_of(Tensor::of({3}, std::array{-5.0F, 7.0F, 300.0F}).as(DType::u8)), ElementsAre(0, 7, 255));
}

TEST(Port, NamesWhatWasExpectedAndWhatCame) {
  const std::vector<Port> ports{{"pixels", DType::f32, {2, 2}, {2, 1}, Direction::input}};
  const auto offer = [&](const Tensor& tensor) { check(ports, std::span(&tensor, 1)); };
  offer(Tensor::zeros(DType::f32, {2, 2}));
  EXPECT_FAILS(offer(Tensor::zeros(DType::f16, {2, 2})), "input 'pixels' expects type float32, but got float16");
  EXPECT_FAILS(offer(Tensor::zeros(DType::f32, {4})), "expects shape [2, 2], but got [4]");
  EXPECT_FAILS(offer(Tensor::zeros(DType::f32, {2, 3}).slice(1, 0, 2)), "expects strides [2, 1], but got [3, 1]");
  EXPECT_FAILS(check(ports, {}), "for pixels, but got 0");
}

}  // namespace
}  // namespace posescope::test
