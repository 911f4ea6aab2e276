#include "graph/float16.h"

#include "graph/history.h"
#include "graph/rewrites.h"

namespace posescope {
namespace {

ValueId at_least_normal(Graph& graph, const std::string& name, ValueId x) {
  const ValueId floor = add_filled(graph, name + ".constant", Shape(graph.shape(x).size(), 1), least_normal_half);
  return graph.add(name, Combine{Combine::Kind::maximum}, {x, floor});
}

bool is_length(const Reduce* op) { return op != nullptr && op->kind == Reduce::Kind::length; }

bool is_norm(History::Id id, const History& history) {
  for (size_t hops = 0; id && hops < longest_pattern; ++hops, id = history.before_adjustment(*id)) {
    if (is_length(history.uses.op_of<Reduce>(*id))) return true;
  }
  return false;
}

Node scaled_length(const Node& node, const std::string& name, Graph& out) {
  const ValueId x = node.inputs[0], sizes = out.add(name + ".sizes", Activate{Activation::abs}, {x});
  const Reduce most{Reduce::Kind::maximum, std::get<Reduce>(node.op).axis};
  const ValueId unit = at_least_normal(out, name + ".unit", out.add(name + ".largest", most, {sizes}));
  const ValueId scaled = out.add(name + ".scaled", Combine{Combine::Kind::divide}, {x, unit});
  return {Combine{Combine::Kind::multiply}, {out.add(name + ".length", node.op, {scaled}), unit}, node.output};
}

bool levels_off(Activation activation) {
  using enum Activation;
  return activation == sigmoid || activation == hard_sigmoid || activation == erf || activation == relu6;
}

/// Tells whether an infinite input does the node's result no harm, given whether an infinite result would do any.
bool passes_infinity(const Op& op, bool result_tolerates) {
  if (const auto* activate = std::get_if<Activate>(&op)) return levels_off(activate->activation);
  if (const auto* add = std::get_if<Add>(&op)) return result_tolerates || levels_off(add->activation);
  if (const auto* combine = std::get_if<Combine>(&op))
    return result_tolerates && (combine->kind == Combine::Kind::add || combine->kind == Combine::Kind::multiply);
  // A mask puts −∞ before a softmax. From +∞ it makes NaN, which shows in its own result.
  if (std::holds_alternative<Softmax>(op)) return true;
  return result_tolerates && (std::holds_alternative<Reshape>(op) || std::holds_alternative<Transpose>(op));
}

}  // namespace

Graph guard_float16(const Graph& graph) {
  return rewrite(graph, [&](Node node, const Uses& uses, Graph& out) {
    const History history{graph, uses};
    const std::string& name = graph.values[node.output].name;
    if (is_length(std::get_if<Reduce>(&node.op))) return scaled_length(node, name, out);
    if (is_norm(history.operands(node.output, Combine::Kind::divide).second, history))
      node.inputs[1] = at_least_normal(out, name + ".divisor", node.inputs[1]);
    return node;
  });
}

float epsilon_with_headroom(const LayerNorm& op) {
  constexpr float least_half = 0x1p-24F;
  return std::max(op.epsilon / (norm_headroom * norm_headroom), least_half);
}

bool rounds_in_float16(const Quantize& op) {
  const bool bounded = std::isfinite(op.least) || std::isfinite(op.most);
  return op.step >= least_normal_half && (!bounded || std::max(-op.least, op.most) / op.step < largest_half);
}

std::vector<bool> tolerates_infinity(const Graph& graph) {
  std::vector<bool> tolerates(graph.values.size(), true);
  for (const ValueId id : graph.outputs) tolerates[id] = false;
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    if (passes_infinity(node->op, tolerates[node->output])) continue;
    for (const ValueId id : node->inputs) tolerates[id] = false;
  }
  return tolerates;
}

}  // namespace posescope
