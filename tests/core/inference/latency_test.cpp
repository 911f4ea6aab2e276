#include "inference/latency.h"

#include "support.h"

namespace posescope::test {
namespace {

TEST(Latency, InterpolatesPercentilesAsNumpyDoes) {
  const Percentiles p = percentiles({5, 1, 4, 2, 3});
  EXPECT_THAT((std::array{p.p50, p.p95, p.p99}),
              testing::ElementsAre(3, testing::DoubleEq(4.8), testing::DoubleEq(4.96)));
}

TEST(Latency, ASpeedUpWithinTheNoiseIsNone) {
  const std::vector<double> steady(20, 10), jumpy{5, 25, 6, 24, 5, 9};
  EXPECT_EQ(speed_up(steady, std::vector<double>(20, 8)), "1.25×");
  EXPECT_EQ(speed_up(steady, std::vector<double>(20, 10.3)), "same");
  EXPECT_EQ(speed_up(steady, jumpy), "same");
  EXPECT_EQ(speed_up(jumpy, steady), "same");
  EXPECT_EQ(speed_up(steady, {2, 2}), "–");
}

}  // namespace
}  // namespace posescope::test
