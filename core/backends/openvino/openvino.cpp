#include "backends/openvino/openvino.h"

namespace posescope::openvino {

Backend backend(Device device) {
  Backend row;
  switch (device) {
    case Device::cpu: row = {"openvino-cpu", "OpenVINO CPU", "Intel's runtime on the CPU", "cpu"}; break;
    case Device::gpu: row = {"openvino-gpu", "OpenVINO GPU", "Intel's runtime on its GPU", "gpu", "float16"}; break;
    case Device::npu:
      row = {"openvino-npu", "OpenVINO NPU", "Intel's runtime on its neural processor", "npu", "float16"};
  }
  row.hides_layers = device != Device::cpu;
  row.unavailable_reason = [=] { return unavailable_reason(device); };
  row.details = [=](bool verbose) { return details(device, verbose); };
  row.compile = [=](const Graph& graph, const CompileOptions& options) { return compile(device, graph, options); };
  row.exposable = node_outputs;
  return row;
}

}  // namespace posescope::openvino
