#include "backends/openvino/openvino.h"
#include "base/error.h"

namespace posescope::openvino {

std::string unavailable_reason(Device) {
#if defined(__linux__) && defined(__x86_64__)
  return "this build is without OpenVINO; ./build.sh --openvino fetches it (61 MB)";
#else
  return "./build.sh --openvino can add it only on Linux for x86-64";
#endif
}

std::string details(Device, bool) { return "no OpenVINO"; }

std::unique_ptr<Program> compile(Device device, const Graph&, const CompileOptions&) {
  throw Error(unavailable_reason(device));
}

}  // namespace posescope::openvino
