#include "backends/onnxruntime/onnxruntime.h"
#include "base/error.h"

namespace posescope::onnxruntime {

std::string unavailable_reason(Provider) {
#ifdef __APPLE__
  return "this build is without ONNX Runtime; brew install onnxruntime, and build again";
#else
  return "this build is without ONNX Runtime; install libonnxruntime-dev (Debian 13), or conda-forge's onnxruntime-cpp "
         "with its folder in CMAKE_PREFIX_PATH, and build again";
#endif
}

std::string details(bool) { return "no ONNX Runtime"; }

std::unique_ptr<Program> compile(Provider provider, const Graph&, const CompileOptions&) {
  throw Error(unavailable_reason(provider));
}

}  // namespace posescope::onnxruntime
