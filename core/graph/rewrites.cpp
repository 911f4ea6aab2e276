#include "graph/rewrites.h"

#include <algorithm>

namespace posescope {
namespace {

/// Applies each tap of `node`'s weights to `x` alone, giving [1, height, width, taps × out].
ValueId products_per_tap(Graph& graph, const Node& node, ValueId x, bool mirrored) {
  Tensor taps = graph.values[node.inputs[1]].constant.permuted({1, 2, 0, 3});
  for (size_t axis = 0; mirrored && axis < 2; ++axis) {
    taps.data += (taps.shape[axis] - 1) * taps.strides[axis] * info(taps.type).size;
    taps.strides[axis] *= -1;
  }
  const int64_t outputs = taps.shape[0] * taps.shape[1] * taps.shape[2];
  const std::string name = graph.values[node.output].name + ".taps";
  const ValueId weights = graph.add_constant(name + ".weight", taps.reshaped({outputs, 1, 1, taps.shape[3]}));
  return graph.add(name, Conv{},
                   {x, weights, graph.add_constant(name + ".bias", Tensor::zeros(DType::f32, {outputs}))});
}

/// A detector's anchors and strides are whole numbers, or all lie halfway between those. If every element of a rounded
/// constant is within its rounding of such a number, it was that number.
void restore_grid(Value& value) {
  if (!(value.step > 0 && value.step < 0.5F)) return;
  for (const float offset : {0.0F, 0.5F}) {
    const Tensor grid = value.constant.as(DType::f32).clone();
    bool fits = true;
    for (float& element : std::span(grid.floats(), grid.size())) {
      const float nearest = std::round(element - offset) + offset;
      fits = fits && std::abs(nearest - element) <= 0.501F * value.step;
      element = nearest;
    }
    if (!fits) continue;
    value.constant = grid;
    return;
  }
}

}  // namespace

Graph rewrite(const Graph& graph, const Rule& rule) {
  const Uses uses(graph);
  Graph out = graph;
  out.nodes.clear();
  for (const Node& node : graph.nodes) {
    Node replacement = rule(node, uses, out);
    out.nodes.push_back(std::move(replacement));
  }
  return with_outputs(std::move(out), graph.outputs);
}

Graph with_outputs(Graph graph, std::vector<ValueId> outputs) {
  graph.outputs = std::move(outputs);
  std::vector<bool> needed(graph.values.size());
  for (const ValueId id : graph.outputs) needed[id] = true;
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    if (!needed[node->output]) continue;
    for (const ValueId id : node->inputs) needed[id] = true;
  }
  std::erase_if(graph.nodes, [&](const Node& node) { return !needed[node.output]; });
  return graph;
}

Graph without_rounding(Graph graph) {
  if (rounds(graph)) graph.original.reset();
  for (Node& node : graph.nodes) {
    if (std::holds_alternative<Combine>(node.op)) {
      for (const ValueId id : node.inputs) restore_grid(graph.values[id]);
    }
    auto* op = std::get_if<Quantize>(&node.op);
    if (op == nullptr || op->step == 0) continue;
    // A range that was measured on pictures has any width. A clip's is round, and a ReLU's starts at zero.
    const float quarters = 4 * (op->most - op->least);
    const bool is_clip = std::abs(quarters - std::round(quarters)) < 1e-5F * quarters;
    *op = is_clip ? Quantize{0, op->least, op->most} : Quantize{.least = op->least == 0 ? 0 : -INFINITY};
  }
  return graph;
}

bool rounds(const Graph& graph) {
  return std::ranges::any_of(graph.nodes, [](const Node& node) {
    const auto* quantize = std::get_if<Quantize>(&node.op);
    return quantize != nullptr && quantize->step > 0;
  });
}

Graph merge_gathers(const Graph& graph) {
  return rewrite(graph, [](Node node, const Uses& uses, Graph&) {
    auto* gather = std::get_if<Gather>(&node.op);
    if (gather == nullptr || node.inputs.size() != 1) return node;
    if (const auto* shuffle = uses.op_of<Gather>(node.inputs[0]); shuffle != nullptr && shuffle->axis == gather->axis) {
      gather->places = pick(shuffle->places, gather->places);
      node.inputs = uses.producer[node.inputs[0]]->inputs;
    }
    const auto* concat = node.inputs.size() == 1 ? uses.op_of<Concat>(node.inputs[0]) : nullptr;
    if (concat != nullptr && concat->axis == gather->axis) node.inputs = uses.producer[node.inputs[0]]->inputs;
    return node;
  });
}

Graph fold_padding(const Graph& graph) {
  return rewrite(graph, [](Node node, const Uses& uses, Graph&) {
    const Node* before = uses.producer[node.inputs[0]];
    auto* conv = std::get_if<Conv>(&node.op);
    if (conv == nullptr || before == nullptr || !std::holds_alternative<Pad>(before->op)) return node;
    const Padding a = conv->padding, b = std::get<Pad>(before->op).padding;
    conv->padding = {a.top + b.top, a.left + b.left, a.bottom + b.bottom, a.right + b.right};
    node.inputs[0] = before->inputs[0];
    return node;
  });
}

Graph fuse_activations(const Graph& graph) {
  return rewrite(graph, [](const Node& node, const Uses& uses, Graph&) {
    const Node* conv = uses.sole<Conv>(node.inputs[0]);
    const Node* before = conv != nullptr ? conv : uses.sole<Add>(node.inputs[0]);
    if (before == nullptr || !std::holds_alternative<Activate>(node.op)) return node;
    Node fused{before->op, before->inputs, node.output};
    Activation& activation = conv != nullptr ? std::get<Conv>(fused.op).activation : std::get<Add>(fused.op).activation;
    if (activation != Activation::none) return node;
    activation = std::get<Activate>(node.op).activation;
    return fused;
  });
}

Graph convolve_by_taps(const Graph& graph) {
  return rewrite(graph, [&](const Node& node, const Uses& uses, Graph& out) {
    const auto* conv = std::get_if<Conv>(&node.op);
    if (conv == nullptr || conv->depthwise || conv->stride != 1) return node;
    const Shape& w = graph.shape(node.inputs[1]);
    const int64_t size = w[1], margin = conv->padding.top;
    const bool square = w[2] == size && margin < size && conv->padding == Padding{margin, margin, margin, margin};
    const Node* resize = uses.sole<Resize>(node.inputs[0]);
    const bool before_resize = resize != nullptr && size * size * w[0] <= w[3] &&
                               count(graph.shape(resize->inputs[0])) < count(graph.shape(resize->output));
    // With so few pixels, the products stay in cache.
    const bool small_head =
        size > 1 && 8 * w[0] <= w[3] && 2 * margin + 1 >= size && Dims(graph.shape(node.output)).pixels() <= 1024;
    if (!square || !(before_resize || small_head)) return node;

    const std::string& name = graph.values[node.output].name;
    ValueId patches = products_per_tap(out, node, (before_resize ? *resize : node).inputs[0], true);
    if (before_resize) patches = out.add(name + ".upsampled", resize->op, {patches});
    Node sum{OverlapAdd{size, 1, size - 1 - margin}, {patches, node.inputs[2]}, node.output};
    if (conv->activation == Activation::none) return sum;
    return Node{Activate{conv->activation}, {out.add(name + ".sum", sum.op, sum.inputs)}, node.output};
  });
}

Graph split_transposed_convolutions(const Graph& graph) {
  return rewrite(graph, [&](const Node& node, const Uses&, Graph& out) {
    const auto* op = std::get_if<ConvTranspose>(&node.op);
    if (op == nullptr) return node;
    const OverlapAdd sum{graph.shape(node.inputs[1])[1], op->stride, op->padding};
    return Node{sum, {products_per_tap(out, node, node.inputs[0], false), node.inputs[2]}, node.output};
  });
}

}  // namespace posescope
