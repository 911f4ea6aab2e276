#include "backends/onnxruntime/onnxruntime.h"

#include <set>

#include "base/error.h"
#include "base/text.h"

namespace posescope::onnxruntime {

std::string describe_split(const std::vector<Assigned>& operators) {
  size_t left = 0;
  std::set<std::string> types;
  for (const Assigned& assigned : operators) {
    if (assigned.provider != "CPUExecutionProvider") continue;
    ++left;
    types.insert(assigned.type);
  }
  if (left == 0) return "";
  if (left == operators.size()) fail("ONNX Runtime would run all of this network on the CPU");
  return fmt::format("{} of {} operators run on the CPU ({})", left, operators.size(),
                     join(std::vector(types.begin(), types.end()), ", "));
}

Backend backend(Provider provider) {
  Backend row;
  switch (provider) {
    case Provider::cpu: row = {"onnxruntime-cpu", "ONNX Runtime CPU", "Microsoft's runtime on the CPU"}; break;
    case Provider::coreml:
      row = {"onnxruntime-coreml", "ONNX Runtime Core ML", "Microsoft's runtime through Core ML", "neural engine",
             "float16, and Core ML does not say what of its share it runs on the CPU"};
      break;
    case Provider::cuda:
      row = {"onnxruntime-cuda", "ONNX Runtime CUDA", "Microsoft's runtime on an NVIDIA GPU", "gpu",
             "TF32 where the GPU has it"};
  }
  row.hides_layers = provider != Provider::cpu;
  row.unavailable_reason = [=] { return unavailable_reason(provider); };
  row.details = details;
  row.compile = [=](const Graph& graph, const CompileOptions& options) { return compile(provider, graph, options); };
  row.exposable = node_outputs;
  return row;
}

}  // namespace posescope::onnxruntime
