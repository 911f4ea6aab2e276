#pragma once

#include "backends/backend.h"

namespace posescope::openvino {

enum class Device { cpu, gpu, npu };

Backend backend(Device device);

// These are the calls into OpenVINO. A build without it only gives the reason why it is unavailable.
std::string unavailable_reason(Device device);
std::string details(Device device, bool verbose);
std::unique_ptr<Program> compile(Device device, const Graph& graph, const CompileOptions& options);

}  // namespace posescope::openvino
