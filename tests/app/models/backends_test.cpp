#include "backends/onnxruntime/onnxruntime.h"
#include "backends/openvino/openvino.h"
#include "command.h"

namespace posescope::test {
namespace {

using BackendsCommand = Command;

TEST_F(BackendsCommand, BackendsGiveOpenVinosPrecisionOrHowToGetIt) {
  const bool built = openvino::unavailable_reason(openvino::Device::cpu).empty();
  EXPECT_THAT(sh("posescope backends | grep -A1 openvino-cpu"), HasSubstr(built ? "float32" : "./build.sh --openvino"));
}

TEST_F(BackendsCommand, BackendsGiveOnnxRuntimesVersionOrHowToGetIt) {
  const bool built = onnxruntime::unavailable_reason(onnxruntime::Provider::cpu).empty();
  EXPECT_THAT(sh("posescope backends | grep -A2 onnxruntime-cpu"),
              HasSubstr(built ? "ready: ONNX Runtime 1." : "install"));
}

TEST_F(BackendsCommand, FitAHundredColumns) { EXPECT_EQ(sh("posescope backends | grep -c '.\\{101\\}'", 1), "0\n"); }

}  // namespace
}  // namespace posescope::test
