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

TEST_F(Truthful, ValidateHasALimitInPixelsAndCountsThePeople) {
  const std::string validate = "posescope validate --frames 2 --no-layers -b cpu,ane-sim ";
  EXPECT_THAT(sh(validate + "--max-px 0.001", 1), HasSubstr("fail (a joint moved by over 0.001 px)"));
  EXPECT_EQ(Json::parse(sh(validate + "--max-px 100 --json"))["people"], 2);
  sh("ff -f lavfi -i color=gray -frames:v 2 nobody.mp4");
  const Json report = Json::parse(sh(validate + "nobody.mp4 --json"));
  EXPECT_EQ(report["crops"], 2);
  EXPECT_EQ(report["people"], 0);
}

}  // namespace
}  // namespace posescope::test
