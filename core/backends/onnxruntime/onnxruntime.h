#pragma once

#include "backends/backend.h"

namespace posescope::onnxruntime {

/// These are ONNX Runtime's execution providers.
enum class Provider { cpu, coreml, cuda };

Backend backend(Provider provider);

/// `Assigned` is a part of a network, and the provider that ONNX Runtime gave it to.
struct Assigned {
  std::string provider;
  std::vector<std::string> types{};  // These are its operators.
};

/// Says how much a device's provider leaves to the CPU's, or "". Fails if that is all.
std::string describe_split(const std::vector<Assigned>& parts);

// The files in runtime/ define these, with the library or without it.
std::string unavailable_reason(Provider provider);
std::string details(bool verbose);
std::unique_ptr<Program> compile(Provider provider, const Graph& graph, const CompileOptions& options);

}  // namespace posescope::onnxruntime
