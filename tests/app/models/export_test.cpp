#include "command.h"

namespace posescope::test {
namespace {

using ExportCommand = Command;

TEST_F(ExportCommand, AnExportedOnnxFileGivesTheSamePoses) {
  make_picture();
  for (const std::string& model : {checkpoint("simple").string(), network("heatmaps") + ":order=bgr:mean=9:std=70"}) {
    EXPECT_EQ(sh("posescope export -o copy.onnx " + model), "copy.onnx\n");
    const auto joints = [&](const std::string& name) {
      return poses("plain.png --box 90,60,300,500 -m " + name)[1]["people"][0]["keypoints"];
    };
    const Json expected = joints(model), got = joints("copy.onnx");
    for (size_t joint = 0; joint < expected.size(); ++joint)
      EXPECT_NEAR(got[joint][0].get<double>(), expected[joint][0].get<double>(), 0.05) << model;
  }
  refuses("posescope export copy.onnx -o copy.onnx", "also the input");
}

}  // namespace
}  // namespace posescope::test
