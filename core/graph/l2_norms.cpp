// ScaleNorm, RMSNorm and a standard deviation all take the root of a sum of squares, and exporters spell that in many
// ways. The root is moved back through each node to the squares, where the two cancel and leave `Reduce::Kind::length`.
#include <algorithm>
#include <fmt/format.h>

#include "graph/history.h"
#include "graph/rewrites.h"

namespace posescope {
namespace {

/// Holds a sum or mean of the squares of `x`, and the nodes that lead from it to the root.
struct SumOfSquares {
  ValueId x = 0;
  History::Id mean{};  // If there is a mean, it is subtracted from `x` first.
  const Node* sum = nullptr;
  Shape shape{};  // The nodes take the sum in this shape.
  std::vector<const Node*> nodes{};
};

bool adds_up(const Reduce* op) {
  return op != nullptr && (op->kind == Reduce::Kind::sum || op->kind == Reduce::Kind::mean);
}

/// Recognises a variance that is written as mean(x²) − mean(x)².
std::optional<SumOfSquares> variance_at(ValueId id, const History& history) {
  const auto [first, second] = history.operands(id, Combine::Kind::subtract);
  const History::Id sum = history.before_reshapes(first);
  const Reduce* op = sum ? history.uses.op_of<Reduce>(*sum) : nullptr;
  if (!first || !second || !sum || op == nullptr) return std::nullopt;
  const History::Id x = history.before_square(history.before(sum, Reduce::Kind::mean, op->axis));
  const History::Id mean = history.before_reshapes(history.before_square(history.before_reshapes(second)));
  const Shape& shape = history.graph.shape(*first);
  if (!x || history.before(mean, Reduce::Kind::mean, op->axis) != x || history.graph.shape(*second) != shape)
    return std::nullopt;
  return SumOfSquares{*x, mean, history.uses.producer[*sum], shape};
}

std::optional<SumOfSquares> sum_of_squares_at(ValueId id, const History& history) {
  const Node* node = history.uses.producer[id];
  if (!adds_up(history.uses.op_of<Reduce>(id))) return variance_at(id, history);
  const History::Id x = history.before_square(history.before_reshapes(node->inputs[0]));
  if (!x) return std::nullopt;
  return SumOfSquares{history.before(x, Activation::abs).value_or(*x), {}, node, history.graph.shape(id)};
}

std::optional<SumOfSquares> sum_of_squares_before(ValueId id, const History& history) {
  std::vector<const Node*> later;
  while (later.size() < longest_pattern) {
    if (std::optional<SumOfSquares> sum = sum_of_squares_at(id, history)) {
      sum->nodes.assign(later.rbegin(), later.rend());
      return sum;
    }
    const Node* node = history.uses.producer[id];
    const History::Id input = adds_up(history.uses.op_of<Reduce>(id)) ? node->inputs[0] : history.before_adjustment(id);
    if (!input) break;
    later.push_back(node);
    id = *input;
  }
  return std::nullopt;
}

/// Builds the root of each node's result from the root of its input.
class Roots {
 public:
  Roots(const History& history, Graph& out, std::string name) : history_(history), out_(out), name_(std::move(name)) {}

  void build(const SumOfSquares& sum) {
    root_ = sum.x;
    if (sum.mean) append(Combine{Combine::Kind::subtract}, {root_, *sum.mean});
    reshape(history_.graph.shape(sum.sum->inputs[0]));
    take(*sum.sum);
    reshape(sum.shape);
    for (const Node* link : sum.nodes) take(*link);
  }

 private:
  void take(const Node& link) {
    if (const auto* reduce = std::get_if<Reduce>(&link.op)) {
      const auto terms = static_cast<float>(out_.shape(root_)[reduce->axis]);
      append(Reduce{Reduce::Kind::length, reduce->axis}, {root_});
      if (reduce->kind == Reduce::Kind::mean) combine(Combine::Kind::divide, std::sqrt(terms));
    } else if (const auto* op = std::get_if<Combine>(&link.op)) {
      const float number = std::sqrt(history_.number(history_.operands(link.output, op->kind).second));
      if (op->kind == Combine::Kind::add)
        hypotenuse(number);
      else
        combine(op->kind, number);
    } else {
      append(link.op, {root_});
    }
  }

  /// Computes √(root² + side²), as the length of the two side by side.
  void hypotenuse(float side) {
    const Shape shape = out_.shape(root_), row{1, 1, 1, count(shape)};
    reshape(row);
    append(Concat{2}, {root_, add_filled(out_, next_name() + ".constant", row, side)});
    append(Reduce{Reduce::Kind::length, 2}, {root_});
    reshape(shape);
  }

  void reshape(const Shape& shape) {
    if (out_.shape(root_) != shape) append(Reshape{shape}, {root_});
  }

  void combine(Combine::Kind kind, float number) {
    const Shape single(out_.shape(root_).size(), 1);
    append(Combine{kind}, {root_, add_filled(out_, next_name() + ".constant", single, number)});
  }

  void append(const Op& op, std::vector<ValueId> operands) { root_ = out_.add(next_name(), op, std::move(operands)); }
  std::string next_name() const { return fmt::format("{}.root{}", name_, out_.values.size()); }

  const History& history_;
  Graph& out_;
  std::string name_;
  ValueId root_ = 0;
};

}  // namespace

Graph recognise_l2_norms(const Graph& graph) {
  return rewrite(graph, [&](const Node& node, const Uses& uses, Graph& out) {
    const History history{graph, uses};
    const History::Id radicand = history.before(node.output, Activation::sqrt);
    const std::optional<SumOfSquares> sum = radicand ? sum_of_squares_before(*radicand, history) : std::nullopt;
    if (!sum) return node;
    Roots(history, out, graph.values[node.output].name).build(*sum);
    Node last = out.nodes.back();  // The last node takes the root's place, and so its name.
    last.output = node.output;
    return last;
  });
}

}  // namespace posescope
