#include "support.h"

namespace posescope::test {
namespace {

using testing::ElementsAre;

TEST(Compare, FindsTheWorstElement) {
  const Difference d = compare(Tensor::of({2, 2}, std::array{3.0F, 0.0F, 0.0F, 4.0F}),
                               Tensor::of({2, 2}, std::array{3.0F, 0.5F, -2.0F, 4.0F}).as(DType::f16), 1);
  EXPECT_EQ(d.max_abs, 2);
  EXPECT_THAT(d.worst, ElementsAre(1, 0));
  EXPECT_EQ(d.mismatches, 1);
  EXPECT_DOUBLE_EQ(d.mean_squared(), 4.25 / 4);
  EXPECT_DOUBLE_EQ(d.relative(), std::sqrt(4.25) / 5);
}

TEST(Compare, TellsLargeIntegersApart) {
  const std::array<int64_t, 3> a{INT64_MAX, INT64_MIN, (int64_t{1} << 53) + 1},
      b{INT64_MAX - 1, INT64_MIN + 3, int64_t{1} << 53};
  const Tensor signed_a = Tensor::view(DType::i64, {3}, a.data());
  const Difference d = compare(signed_a, Tensor::view(DType::i64, {3}, b.data()));
  EXPECT_EQ(d.mismatches, 3);
  EXPECT_EQ(d.max_abs, 3);
  EXPECT_EQ(compare(signed_a, signed_a.as(DType::f64)).mismatches, 2) << "only the power of two is a double";

  std::array<Exact, 3> converted;
  read_values(signed_a.as(DType::u64), 0, converted);
  EXPECT_EQ(converted[0].whole_digits(), "9223372036854775807");
  EXPECT_EQ(converted[1].whole_digits(), "0");
  EXPECT_EQ(converted[2].whole_digits(), "9007199254740993");
  read_values(Tensor::of({3}, std::array{0x1p63F, 0x1p64F, NAN}).as(DType::u64), 0, converted);
  EXPECT_EQ(converted[0].whole_digits(), "9223372036854775808");
  EXPECT_EQ(converted[1].whole_digits(), "18446744073709551615");
  EXPECT_EQ(converted[2].whole_digits(), "0");
}

TEST(Compare, NeverMatchesANanOrAnInfinity) {
  for (const float bad : {NAN, INFINITY}) {
    const Tensor tensor = Tensor::of({2}, std::array{1.0F, bad});
    EXPECT_EQ(compare(tensor, tensor, INFINITY).mismatches, 1);
    EXPECT_EQ(compare(tensor, tensor).max_abs, INFINITY);
  }
}

}  // namespace
}  // namespace posescope::test
