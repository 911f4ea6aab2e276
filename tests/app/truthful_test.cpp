// A result that may be wrong, or that means less than it seems to, says so.
#include "command.h"

namespace posescope::test {
namespace {

using testing::AllOf;
using testing::Not;

using Truthful = Command;

TEST_F(Truthful, ReducedPrecisionSaysHowMuchItCovers) {
  if (!std::ranges::find(all_backends(), "cpu-int8", &Backend::name)->obstacle().empty())
    GTEST_SKIP() << "this processor has no int8 kernels";
  const std::string nothing = "0% of the work is in reduced precision";
  EXPECT_THAT(sh("posescope bench --frames 1 -b cpu-int8"), HasSubstr(nothing));
  EXPECT_THAT(sh("posescope validate --frames 1 --no-layers -b cpu,cpu-int8"), HasSubstr("cpu-int8: " + nothing));
  EXPECT_EQ(Json::parse(sh("posescope validate --frames 1 --json -b cpu,cpu-int8"))["reduced_share"]["cpu-int8"], 0);
  const Json lanes = poses("demo --frames 1 -b cpu,cpu-int8")[0]["lanes"];
  EXPECT_THAT(last.err, HasSubstr(nothing));
  EXPECT_FALSE(lanes[0].contains("caveat"));
  EXPECT_THAT(lanes[1]["caveat"], HasSubstr(nothing));
}

}  // namespace
}  // namespace posescope::test
