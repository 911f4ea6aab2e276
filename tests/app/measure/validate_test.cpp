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

TEST_F(ValidateCommand, TwoFilesOfOneNetworkAreCompared) {
  make_known();
  const Json report =
      Json::parse(sh("posescope validate man.png --json -m coarse.onnx:precision=float,coarse.onnx", 1));
  EXPECT_EQ(report["cause"], "quantization");
  EXPECT_EQ(report["worst_layers"][0]["name"], report["first_wrong_layer"]);
  EXPECT_THAT(report["finding"], HasSubstr("its scale is 2.7"));
  // These two want their pixels in different ways, and each gets its own.
  EXPECT_EQ(Json::parse(sh("posescope validate --frames 1 --json -m heatmaps.onnx,bgr.onnx"))["verdict"], "pass");
  refuses("posescope validate -m blazepose,heatmaps.onnx", "not two files of one network");
  refuses("posescope validate -m a.onnx,b.onnx,c.onnx", "two files of one network");
}

TEST_F(ValidateCommand, AComparisonThatCouldNotDifferFails) {
  make_known();
  sh("cp bgr.onnx copy.onnx");
  for (const char* lanes :
       {"-b cpu,cpu", "-m bgr.onnx,./bgr.onnx", "-m bgr.onnx,copy.onnx", "-m bgr.onnx,bgr.onnx:precision=float"})
    EXPECT_THAT(sh(fmt::format("posescope validate man.png {}", lanes), 1), HasSubstr("so it was not checked"))
        << lanes;
}

TEST_F(ValidateCommand, TheDetectorAndThePartsAreCompared) {
  make_near();
  const Json report =
      Json::parse(sh("posescope validate near.mkv --frames 1 -b cpu,ane-sim --parts hands,face --json"));
  std::string names;
  for (const Json& network : report["networks"]) {
    names += network["name"].get<std::string>() + ",";
    EXPECT_GT(network["max_abs"], 0) << names;
    EXPECT_GT(network["layers"].size(), 5) << names;
  }
  EXPECT_THAT(names, AllOf(HasSubstr("detector"), HasSubstr("hand"), HasSubstr("face")));
}

}  // namespace
}  // namespace posescope::test
