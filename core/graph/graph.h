#pragma once

#include "graph/ops.h"
#include "tensor/port.h"

namespace posescope {

/// An index into `Graph::values`. Rewrites only append values, so an id keeps its meaning.
using ValueId = size_t;

struct Value {
  std::string name;
  Shape shape;
  Tensor constant;  // set for weights, which may have any floating type and strides
};

struct Node {
  Op op;
  std::vector<ValueId> inputs;
  ValueId output;
};

/// A network, described once for every backend. Copies share the weights.
struct Graph {
  std::vector<Value> values;
  std::vector<Node> nodes;  // in the order they run
  std::vector<ValueId> inputs, outputs;
  int64_t bytes = 0;  // of all values as float32, held to the limit

  ValueId add_input(std::string name, Shape shape);
  ValueId add_constant(std::string name, Tensor tensor);

  /// Appends a node, and returns its result. The result's name is the layer's name in reports.
  ValueId add(std::string name, Op op, std::vector<ValueId> operands);

  /// Fails if no input or node gives a value of this name.
  ValueId find(std::string_view name) const;

  const Shape& shape(ValueId id) const { return values[id].shape; }

  /// Dense float32 ports for the inputs or the outputs.
  std::vector<Port> ports(Direction direction) const;

  /// Of the matrix products and convolutions, counting a multiply-add as two.
  double flops(const Node& node) const;
  double flops() const;

  /// The owners of the mapped files that the constants lie in.
  std::vector<std::shared_ptr<const void>> mapped_files() const;

 private:
  ValueId add_value(Value value);
};

/// Every value that a node gives.
std::vector<ValueId> node_outputs(const Graph& graph);

/// Who makes and who uses each value.
struct Uses {
  std::vector<const Node*> producer;
  std::vector<int> count;  // being an output of the graph is a use

  explicit Uses(const Graph& graph);

  /// The operator that makes `id`, if it is a `Kind`.
  template <class Kind>
  const Kind* op_of(ValueId id) const {
    return producer[id] != nullptr ? std::get_if<Kind>(&producer[id]->op) : nullptr;
  }

  /// The node that makes `id`, if it is a `Kind` and nothing but the asker uses its result.
  template <class Kind>
  const Node* sole(ValueId id) const {
    const Node* node = producer[id];
    return node != nullptr && count[id] == 1 && std::holds_alternative<Kind>(node->op) ? node : nullptr;
  }
};

}  // namespace posescope
