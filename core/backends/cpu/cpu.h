#pragma once

#include "backends/backend.h"
#include "backends/cpu/workspace.h"

namespace posescope::cpu {

Backend float32_backend();
Backend bfloat16_backend();
Backend int8_backend();

/// Returns the backend `ane-sim`, which rounds the weights and every operator's result to float16.
Backend simulator_backend();

std::unique_ptr<Program> compile(const Graph& graph, const Kernels& kernels, Precision precision,
                                 const CompileOptions& options);

/// Runs every kernel of the set on a small graph, beside plain loops. Returns what went wrong, or "".
std::string self_check(const Kernels& kernels, Precision precision);

}  // namespace posescope::cpu
