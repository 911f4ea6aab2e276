#include "evaluation/layer_match.h"

#include <algorithm>
#include <set>

namespace posescope {
namespace {

/// A quantizer renames a layer's result, or the result of its rounding, so a layer goes by both names.
struct NamedLayer {
  ValueId value;
  std::vector<std::string> names;
  std::optional<Quantize> rounding;
};

/// Returns the transpositions and reshapes that only bring a result into an output's form.
std::set<const Node*> output_forms(const Graph& graph, const Uses& uses) {
  std::set<const Node*> nodes;
  for (ValueId id : graph.outputs) {
    for (; uses.op_of<Transpose>(id) != nullptr || uses.op_of<Reshape>(id) != nullptr;
         id = uses.producer[id]->inputs[0])
      nodes.insert(uses.producer[id]);
  }
  return nodes;
}

std::vector<NamedLayer> layers_of(const Graph& graph, const Backend& backend) {
  const Uses uses(graph);
  const std::set<const Node*> forms = output_forms(graph, uses);
  std::map<ValueId, NamedLayer> found;
  for (const Node& node : graph.nodes) {
    NamedLayer& layer = found[node.output];
    const auto* rounding = std::get_if<Quantize>(&node.op);
    if ((rounding != nullptr || forms.contains(&node)) && uses.count[node.inputs[0]] == 1) {
      if (auto before = found.extract(node.inputs[0])) layer = std::move(before.mapped());
    }
    layer.value = node.output;
    layer.names.push_back(graph.values[node.output].name);
    if (rounding != nullptr) layer.rounding = *rounding;
  }
  const std::vector<ValueId> listed = backend.exposable(graph);
  const std::set<ValueId> exposable(listed.begin(), listed.end());
  std::vector<NamedLayer> layers;
  for (const Node& node : graph.nodes) {
    if (found.contains(node.output) && exposable.contains(node.output)) layers.push_back(found.at(node.output));
  }
  return layers;
}

/// An importer tells equal names apart by a number after '#', which differs from file to file.
std::string stem_of(const std::string& name) { return name.substr(0, name.rfind('#')); }

/// Finds layers by their names, or by those without the number if that leaves only one.
class LayerIndex {
 public:
  explicit LayerIndex(const std::vector<NamedLayer>& layers) {
    for (const NamedLayer& layer : layers) {
      for (const std::string& name : layer.names) {
        by_name_[name].insert(layer.value);
        by_stem_[stem_of(name)].insert(layer.value);
      }
    }
  }

  bool has_one(const std::string& stem) const { return by_stem_.contains(stem) && by_stem_.at(stem).size() == 1; }

  std::optional<ValueId> find(const std::string& name, const LayerIndex& own) const {
    if (by_name_.contains(name)) return *by_name_.at(name).begin();
    const std::string stem = stem_of(name);
    return has_one(stem) && own.has_one(stem) ? std::optional(*by_stem_.at(stem).begin()) : std::nullopt;
  }

 private:
  std::map<std::string, std::set<ValueId>> by_name_, by_stem_;
};

}  // namespace

std::vector<LayerPair> match_layers(const std::array<const Graph*, 2>& graphs,
                                    const std::array<const Backend*, 2>& backends) {
  const Graph &a = *graphs[0], &b = *graphs[1];
  const std::vector<NamedLayer> of_a = layers_of(a, *backends[0]), of_b = layers_of(b, *backends[1]);
  const LayerIndex in_a(of_a), in_b(of_b);
  std::map<ValueId, const NamedLayer*> free;
  for (const NamedLayer& layer : of_b) free[layer.value] = &layer;

  std::vector<LayerPair> pairs;
  for (const NamedLayer& layer : of_a) {
    std::optional<ValueId> twin;
    const auto place = static_cast<size_t>(std::ranges::find(a.outputs, layer.value) - a.outputs.begin());
    if (&a == &b) twin = layer.value;  // Names need not be unique within one graph.
    if (place < a.outputs.size() && a.outputs.size() == b.outputs.size()) twin = b.outputs[place];
    for (const std::string& name : layer.names) twin = twin ? twin : in_b.find(name, in_a);
    if (!twin || a.shape(layer.value) != b.shape(*twin) || !free.contains(*twin)) continue;
    const auto step_of = [](const std::optional<Quantize>& rounding) { return rounding ? rounding->step : 0; };
    const std::optional<Quantize>& other = free.at(*twin)->rounding;
    // Converters lengthen names, so the shortest is the one that the network's maker knows.
    pairs.push_back({std::ranges::min(layer.names, {}, &std::string::size),
                     {layer.value, *twin},
                     std::ranges::max(layer.rounding, other, {}, step_of),
                     step_of(other) > 0 && step_of(other) == step_of(layer.rounding)});
    free.erase(*twin);
  }
  return pairs;
}

}  // namespace posescope
