#include "backends/not_finite.h"

#include <algorithm>
#include <fmt/format.h>

#include "graph/float16.h"
#include "graph/rewrites.h"
#include "tensor/compare.h"

namespace posescope {
namespace {

std::string first_layer_not_finite(const Graph& graph, const Backend& backend, std::span<const Tensor> inputs) {
  const std::vector<bool> tolerant = tolerates_infinity(graph);
  const std::vector<ValueId> exposable = backend.exposable(graph);
  std::vector<ValueId> layers = node_outputs(graph);
  std::erase_if(layers, [&](ValueId id) { return tolerant[id] || std::ranges::count(exposable, id) == 0; });
  const std::vector<Tensor> values = backend.compile(with_outputs(graph, layers), {})->run(inputs);
  const auto first = std::ranges::find_if_not(values, all_finite);
  return first != values.end() ? graph.values[layers[first - values.begin()]].name : "";
}

}  // namespace

std::string explain_not_finite(const Graph& graph, const Backend& backend, const Program& program,
                               std::span<const Tensor> inputs, std::span<const Tensor> outputs) {
  if (const std::string layer = program.overflowed_layer(); !layer.empty())
    return fmt::format("layer '{}' is NaN or infinite in float16, which ends at 65,504", layer);
  const auto output = std::ranges::find_if_not(outputs, all_finite);
  if (output == outputs.end()) return "";
  std::string layer = first_layer_not_finite(graph, backend, inputs);
  if (layer.empty()) layer = program.outputs()[output - outputs.begin()].name;
  return fmt::format("its outputs are NaN or infinite, which first shows in layer '{}'", layer);
}

}  // namespace posescope
