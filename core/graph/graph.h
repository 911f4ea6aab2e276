#pragma once

#include <functional>
#include <map>

#include "graph/ops.h"
#include "tensor/port.h"

namespace posescope {

/// `ValueId` is an index into `Graph::values`. Rewrites only append values, so an id keeps its meaning.
using ValueId = size_t;

struct Value {
  std::string name;
  Shape shape;
  Tensor constant;  // This is set for weights, which may have any floating type and strides.
  float step = 0;   // A quantizer has rounded the constant to multiples of this, if it is not 0.
};

struct Node {
  Op op;
  std::vector<ValueId> inputs;
  ValueId output;
};

/// `Original` is the ONNX file that a graph was imported from, for a runtime that can read it itself.
struct Original {
  /// Returns the file with its weights inside, its input's shape fixed, and these tensors among its outputs.
  std::function<std::string()> bytes;
  std::map<ValueId, std::string> outputs;  // These values of the graph are tensors of the file.
  std::string input;
  int64_t selector = 0;  // Any further input gets this.
  bool has_float16 = false;
};

/// `Graph` is a network, described once for every backend. Copies share the weights.
struct Graph {
  std::vector<Value> values;
  std::vector<Node> nodes;  // The nodes are in the order in which they run.
  std::vector<ValueId> inputs, outputs;
  int64_t bytes = 0;                         // This counts all values as float32, and is held to the limit.
  std::shared_ptr<const Original> original;  // Whatever changes the graph's results must reset this.

  ValueId add_input(std::string name, Shape shape);
  ValueId add_constant(std::string name, Tensor tensor);

  /// Appends a node, and returns its result. The result's name is the layer's name in reports.
  ValueId add(std::string name, Op op, std::vector<ValueId> operands);

  /// Fails if no input or node gives a value of this name.
  ValueId find(std::string_view name) const;

  const Shape& shape(ValueId id) const { return values[id].shape; }

  /// Returns dense float32 ports for the inputs or the outputs.
  std::vector<Port> ports(Direction direction) const;

  /// Counts the arithmetic of the matrix products and convolutions, with a multiply-add as two.
  double flops(const Node& node) const;
  double flops() const;
  /// Counts the elements of the constants that the nodes read.
  int64_t parameters() const;
  /// Counts the most elements that computed values hold at one time, if each is dropped after its last use.
  int64_t peak_activations() const;

  /// Returns the owners of the mapped files that the constants lie in.
  std::vector<std::shared_ptr<const void>> mapped_files() const;

 private:
  ValueId add_value(Value value);
};

/// Returns every value that a node gives.
std::vector<ValueId> node_outputs(const Graph& graph);

/// Tells who makes and who uses each value.
struct Uses {
  std::vector<const Node*> producer;
  std::vector<int> count;  // Being an output of the graph counts as a use.

  explicit Uses(const Graph& graph);

  /// Returns the operator that makes `id`, if it is a `Kind`.
  template <class Kind>
  const Kind* op_of(ValueId id) const {
    return producer[id] != nullptr ? std::get_if<Kind>(&producer[id]->op) : nullptr;
  }

  /// Returns the node that makes `id`, if it is a `Kind` and nothing but the asker uses its result.
  template <class Kind>
  const Node* sole(ValueId id) const {
    const Node* node = producer[id];
    return node != nullptr && count[id] == 1 && std::holds_alternative<Kind>(node->op) ? node : nullptr;
  }
};

}  // namespace posescope
