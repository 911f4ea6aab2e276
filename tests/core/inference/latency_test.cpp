#include "inference/latency.h"

#include "support.h"

namespace posescope::test {
namespace {

TEST(Latency, InterpolatesPercentilesAsNumpyDoes) {
  const Percentiles p = percentiles({5, 1, 4, 2, 3});
  EXPECT_THAT((std::array{p.p50, p.p95, p.p99}),
              testing::ElementsAre(3, testing::DoubleEq(4.8), testing::DoubleEq(4.96)));
}

}  // namespace
}  // namespace posescope::test
