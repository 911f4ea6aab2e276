#pragma once

#include "backends/backend.h"

namespace posescope {

/// Returns why a program's last run can't be trusted, with the name of the first layer that was not finite, or "" if it
/// can be. If only the outputs show the fault, the graph is compiled and run once more to find that layer.
std::string explain_not_finite(const Graph& graph, const Backend& backend, const Program& program,
                               std::span<const Tensor> inputs, std::span<const Tensor> outputs);

}  // namespace posescope
