#pragma once

#include <array>
#include <optional>

#include "graph/graph.h"

namespace posescope {

/// Looks back from a value, for the rewrites that match patterns. Each question gives nothing if the value was made
/// otherwise, or is nothing itself, so questions can be chained.
struct History {
  using Id = std::optional<ValueId>;

  const Graph& graph;
  const Uses& uses;

  Id before(Id id, Activation activation) const {
    const auto* op = id ? uses.op_of<Activate>(*id) : nullptr;
    return op != nullptr && op->activation == activation ? Id(uses.producer[*id]->inputs[0]) : Id();
  }

  Id before(Id id, Reduce::Kind kind, int64_t axis) const {
    const auto* op = id ? uses.op_of<Reduce>(*id) : nullptr;
    return op != nullptr && op->kind == kind && op->axis == axis ? Id(uses.producer[*id]->inputs[0]) : Id();
  }

  /// Returns the two operands. A constant goes last where the order is free.
  std::pair<Id, Id> operands(Id id, Combine::Kind kind) const {
    const auto* op = id ? uses.op_of<Combine>(*id) : nullptr;
    if (op == nullptr || op->kind != kind) return {};
    const ValueId a = uses.producer[*id]->inputs[0], b = uses.producer[*id]->inputs[1];
    const bool commutes = kind != Combine::Kind::subtract && kind != Combine::Kind::divide;
    return commutes && graph.values[a].constant ? std::pair(b, a) : std::pair(a, b);
  }

  /// Returns the value of a constant of one element, and NaN for anything else.
  float number(Id id) const {
    const Tensor constant = id ? graph.values[*id].constant : Tensor();
    return constant && constant.size() == 1 ? *constant.as(DType::f32).floats() : NAN;
  }

  /// The tolerance takes in a constant that was stored as float16.
  Id before(Id id, Combine::Kind kind, float constant) const {
    const auto [x, second] = operands(id, kind);
    return std::abs(number(second) - constant) < 2e-4F ? x : Id();
  }

  /// Returns the x of x × x.
  Id before_square(Id id) const {
    const auto [a, b] = operands(id, Combine::Kind::multiply);
    return a == b ? a : Id();
  }

  /// Returns the same elements in the same order, before any change of their shape.
  Id before_reshapes(Id id) const {
    while (id && uses.op_of<Reshape>(*id) != nullptr) id = uses.producer[*id]->inputs[0];
    return id;
  }

  /// Returns the input of a node that only moves a value's elements, or combines them all with one number that is not
  /// negative. Such nodes lie between a norm's sum, its root, and the division by it.
  Id before_adjustment(ValueId id) const {
    const Node* node = uses.producer[id];
    if (node == nullptr) return {};
    if (std::holds_alternative<Reshape>(node->op) || std::holds_alternative<Transpose>(node->op) ||
        std::holds_alternative<Gather>(node->op))
      return node->inputs[0];
    using enum Combine::Kind;
    for (const Combine::Kind kind : {add, multiply, divide, maximum}) {
      if (const auto [x, constant] = operands(id, kind); number(constant) >= 0) return x;
    }
    return {};
  }
};

/// Bounds the search for a pattern, which would otherwise take quadratic time on a long chain.
constexpr size_t longest_pattern = 12;

/// Adds a constant of this shape that holds one number everywhere.
inline ValueId add_filled(Graph& graph, const std::string& name, const Shape& shape, float value) {
  return graph.add_constant(name, Tensor::of({1}, std::array{value}).repeated(shape).clone());
}

}  // namespace posescope
