#include "backends/onnxruntime/onnxruntime.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"

namespace posescope::onnxruntime {
namespace {

constexpr std::string_view cpu_provider = "CPUExecutionProvider", coreml_provider = "CoreMLExecutionProvider";

}  // namespace

/// The list lacks the float16 operators that the CPU runs only between casts. Those still part Core ML's pieces.
std::string describe_split(const std::vector<Assigned>& parts) {
  std::vector<std::string> left;
  for (const Assigned& part : parts) {
    if (part.provider == cpu_provider) left.insert(left.end(), part.types.begin(), part.types.end());
  }
  if (std::ranges::count(parts, cpu_provider, &Assigned::provider) == std::ssize(parts))
    fail("ONNX Runtime would run all of this network on the CPU");
  std::vector<std::string> notes;
  if (const int64_t pieces = std::ranges::count(parts, coreml_provider, &Assigned::provider); pieces > 1)
    notes.push_back(fmt::format("Core ML gets it in {} pieces, with the CPU between them", pieces));
  if (const std::set<std::string> types(left.begin(), left.end()); !types.empty()) {
    notes.push_back(fmt::format("the CPU runs at least {} of its operators ({})", left.size(),
                                join({types.begin(), types.end()}, ", ")));
  }
  return join(notes, "; ");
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
