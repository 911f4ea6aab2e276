#include "command.h"

namespace posescope::test {
namespace {

using testing::AllOf;
using testing::Not;
using ValidateCommand = Command;

TEST_F(ValidateCommand, ValidateHasALimitInPixelsAndCountsThePeople) {
  const std::string validate = "posescope validate --frames 2 --no-layers -b cpu,ane-sim ";
  EXPECT_THAT(sh(validate + "--max-px 0.001", 1), HasSubstr("fail (a joint moved by over 0.001 px)"));
  EXPECT_EQ(Json::parse(sh(validate + "--max-px 100 --json"))["people"], 2);
  sh("ff -f lavfi -i color=gray -frames:v 2 nobody.mp4");
  const Json report = Json::parse(sh(validate + "nobody.mp4 --json"));
  EXPECT_EQ(report["crops"], 2);
  EXPECT_EQ(report["people"], 0);
}

TEST_F(ValidateCommand, AnOverflowIsNamedAndPrintsNoNan) {
  // Such a deviation makes the pixels too large for float16.
  const std::string out =
      sh("posescope validate --frames 1 -b cpu,ane-sim -m " + network("simcc17") + ":mean=0:std=1e-5", 1);
  EXPECT_THAT(out, AllOf(HasSubstr("fail (on ane-sim, layer '/stem/"), Not(HasSubstr("nan"))));
}

}  // namespace
}  // namespace posescope::test
