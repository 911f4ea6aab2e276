#include "backends/onnxruntime/onnxruntime.h"

namespace posescope::onnxruntime {

Backend backend(Provider provider) {
  Backend row;
  switch (provider) {
    case Provider::cpu: row = {"onnxruntime-cpu", "ONNX Runtime CPU", "Microsoft's runtime on the CPU"}; break;
    case Provider::coreml:
      row = {"onnxruntime-coreml", "ONNX Runtime Core ML", "Microsoft's runtime through Core ML", "neural engine",
             "it does not say what it leaves to the CPU"};
      break;
    case Provider::cuda:
      row = {"onnxruntime-cuda", "ONNX Runtime CUDA", "Microsoft's runtime on an NVIDIA GPU", "gpu",
             "TF32 where the GPU has it"};
  }
  row.unavailable_reason = [=] { return unavailable_reason(provider); };
  row.details = details;
  row.compile = [=](const Graph& graph, const CompileOptions& options) { return compile(provider, graph, options); };
  row.exposable = node_outputs;
  return row;
}

}  // namespace posescope::onnxruntime
