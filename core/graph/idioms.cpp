#include <algorithm>
#include <fmt/format.h>
#include <numbers>

#include "graph/history.h"
#include "graph/rewrites.h"

namespace posescope {
namespace {

using enum Combine::Kind;

struct Idioms : History {
  /// Returns the x of 1 / (1 + exp(−x)).
  Id before_sigmoid(ValueId id) const {
    const auto [one, sum] = operands(id, divide);
    return number(one) == 1 ? before(before(before(sum, add, 1), Activation::exp), multiply, -1) : Id();
  }

  /// Returns the x of 1 + erf(x / √2).
  Id before_gate(Id id) const {
    constexpr float root = std::numbers::sqrt2_v<float>;
    const Id scaled = before(before(id, add, 1), Activation::erf), x = before(scaled, divide, root);
    return x ? x : before(scaled, multiply, 1 / root);
  }

  /// Returns the x of x × sigmoid(x).
  Id before_silu(ValueId id) const {
    const auto [a, b] = operands(id, multiply);
    if (a && before(b, Activation::sigmoid) == a) return a;
    if (b && before(a, Activation::sigmoid) == b) return b;
    return {};
  }

  /// Returns the x of x × gate × ½, whichever two are multiplied first.
  Id before_gelu(ValueId id) const {
    const Id doubled = before(id, multiply, 0.5F);
    const auto [a, b] = operands(doubled ? doubled : id, multiply);
    for (const auto& [x, gate] : {std::pair(a, b), std::pair(b, a)}) {
      if (x && before_gate(doubled ? gate : before(gate, multiply, 0.5F)) == x) return x;
      if (const Id whole = before(x, multiply, 0.5F); !doubled && whole && before_gate(gate) == whole) return whole;
    }
    return {};
  }

  /// Returns the x and ε of (x − mean) / √(variance + ε).
  std::pair<Id, float> before_norm(ValueId id) const {
    const auto [centred, deviation] = operands(id, divide);
    const auto [x, mean] = operands(centred, subtract);
    const auto [variance, epsilon] = operands(before(deviation, Activation::sqrt), add);
    const bool fits = x && before(mean, Reduce::Kind::mean, 3) == x && number(epsilon) >= 0 &&
                      before_square(before(variance, Reduce::Kind::mean, 3)) == centred;
    return {fits ? x : Id(), number(epsilon)};
  }
};

Node with_bias_folded(const Node& sum, const History& history, Graph& out) {
  const auto [product, shift] = history.operands(sum.output, add);
  const Node* conv = product ? history.uses.sole<Conv>(*product) : nullptr;
  if (conv == nullptr || !shift || std::get<Conv>(conv->op).activation != Activation::none) return sum;
  const Value& added = history.graph.values[*shift];
  const int64_t channels = out.shape(conv->output).back();
  if (!added.constant || added.shape != Shape{1, 1, 1, channels}) return sum;
  const Tensor bias = out.values[conv->inputs[2]].constant.as(DType::f32).clone(), more = added.constant.as(DType::f32);
  for (int64_t c = 0; c < channels; ++c) bias.floats()[c] += more.floats()[c];
  return {conv->op, {conv->inputs[0], conv->inputs[1], out.add_constant(added.name + ".folded", bias)}, sum.output};
}

Node single_operator(const Node& node, const Idioms& idioms, Graph& out) {
  if (const auto x = idioms.before_silu(node.output)) return {Activate{Activation::silu}, {*x}, node.output};
  if (const auto x = idioms.before_gelu(node.output)) return {Activate{Activation::gelu}, {*x}, node.output};
  if (const auto x = idioms.before_sigmoid(node.output)) return {Activate{Activation::sigmoid}, {*x}, node.output};
  const auto [x, epsilon] = idioms.before_norm(node.output);
  if (!x || out.shape(*x).size() != 4 || out.shape(*x)[0] != 1) return with_bias_folded(node, idioms, out);
  const std::string& name = idioms.graph.values[node.output].name;
  const Shape channels{out.shape(*x)[3]};
  return {LayerNorm{epsilon},
          {*x, add_filled(out, name + ".ones", channels, 1), add_filled(out, name + ".zeros", channels, 0)},
          node.output};
}

/// Returns the axes that are longer than 1. A reshape that keeps their lengths only renumbers them.
Shape long_axes(const Shape& shape) {
  Shape axes = in_order(shape.size());
  std::erase_if(axes, [&](int64_t axis) { return shape[axis] == 1; });
  return axes;
}

/// Returns the axes of `terms` along which `total` is their sum, with a shape that broadcasts back. There are none if
/// it is no such sum.
Shape summed_axes(ValueId terms, ValueId total, const History& history) {
  std::vector<const Node*> sums;
  History::Id id = history.before_reshapes(total);
  while (id && id != history.before_reshapes(terms)) {
    const auto* sum = history.uses.op_of<Reduce>(*id);
    if (sum == nullptr || sum->kind != Reduce::Kind::sum || sums.size() == longest_pattern) return {};
    sums.insert(sums.begin(), history.uses.producer[*id]);
    id = history.before_reshapes(sums[0]->inputs[0]);
  }
  Shape left = history.graph.shape(terms), axes;
  for (const Node* sum : sums) {
    const Shape& input = history.graph.shape(sum->inputs[0]);
    const Shape theirs = long_axes(input), ours = long_axes(left);
    if (pick(input, theirs) != pick(left, ours)) return {};
    const auto place = std::ranges::find(theirs, std::get<Reduce>(sum->op).axis);
    if (place != theirs.end()) left[axes.emplace_back(ours[place - theirs.begin()])] = 1;
  }
  return left == history.graph.shape(total) ? axes : Shape();
}

/// exp(x) / sum(exp(x)) overflows float16 from x = 11. It stays the same if the largest x is subtracted first.
Node stable_softmax(const Node& node, const History& history, Graph& out) {
  const auto [powers, total] = history.operands(node.output, divide);
  const History::Id x = history.before(history.before_reshapes(powers), Activation::exp);
  if (!x || !powers || !total) return node;
  const Shape shape = out.shape(*powers), axes = summed_axes(*powers, *total, history);
  if (axes.empty()) return node;

  const std::string& name = history.graph.values[node.output].name;
  const ValueId logits = out.shape(*x) == shape ? *x : out.add(name + ".logits", Reshape{shape}, {*x});
  if (axes == Shape{std::ssize(shape) - 1}) return {Softmax{}, {logits}, node.output};
  const auto reduced = [&](Reduce::Kind kind, ValueId value, const char* role) {
    for (const int64_t axis : axes)
      value = out.add(fmt::format("{}.{}{}", name, role, axis), Reduce{kind, axis}, {value});
    return value;
  };
  const ValueId largest = reduced(Reduce::Kind::maximum, logits, "largest");
  const ValueId shifted = out.add(name + ".shifted", Combine{subtract}, {logits, largest});
  const ValueId small_powers = out.add(name + ".powers", Activate{Activation::exp}, {shifted});
  return {Combine{divide}, {small_powers, reduced(Reduce::Kind::sum, small_powers, "sum")}, node.output};
}

}  // namespace

Graph recognise_idioms(const Graph& graph) {
  const Graph joined = rewrite(graph, [&](const Node& node, const Uses& uses, Graph& out) {
    return single_operator(node, {{graph, uses}}, out);
  });
  const Graph stable = rewrite(joined, [&](const Node& node, const Uses& uses, Graph& out) {
    return stable_softmax(node, {joined, uses}, out);
  });
  return recognise_l2_norms(stable);
}

}  // namespace posescope
