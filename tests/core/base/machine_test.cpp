#include "base/machine.h"

#include "support.h"

namespace posescope::test {
namespace {

TEST(Cores, AllButTheEfficiencyOnesCount) {
  EXPECT_EQ(fast_cores({{"Performance", 5}, {"Efficiency", 6}}), 5) << "M3 Pro";
  EXPECT_EQ(fast_cores({{"Super", 4}, {"Efficiency", 6}}), 4) << "M5";
  EXPECT_EQ(fast_cores({{"Super", 6}, {"Performance", 12}}), 18) << "M5 Max";
}

}  // namespace
}  // namespace posescope::test
