#include "graph/graph.h"

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/limits.h"
#include "base/mapped_file.h"

namespace posescope {
namespace {

bool takes_weights(const Op& op) {
  return std::holds_alternative<Conv>(op) || std::holds_alternative<ConvTranspose>(op) ||
         std::holds_alternative<OverlapAdd>(op) || std::holds_alternative<LayerNorm>(op) ||
         std::holds_alternative<Prelu>(op);
}

}  // namespace

ValueId Graph::add_value(Value value) {
  if (count(value.shape) == 0) fail("'{}' is empty: its shape is {}", value.name, to_string(value.shape));
  bytes += 4 * count(value.shape);
  if (bytes > limits::graph_bytes) fail("the network needs more than the limit of {} GB", limits::graph_bytes >> 30);
  if (std::ssize(values) >= limits::graph_values)
    fail("the network has more than the limit of {} tensors", limits::graph_values);
  values.push_back(std::move(value));
  return values.size() - 1;
}

ValueId Graph::add_input(std::string name, Shape shape) {
  return inputs.emplace_back(add_value({std::move(name), std::move(shape), {}}));
}

ValueId Graph::add_constant(std::string name, Tensor tensor) {
  Shape shape = tensor.shape;
  return add_value({std::move(name), std::move(shape), std::move(tensor)});
}

ValueId Graph::add(std::string name, Op op, std::vector<ValueId> operands) {
  Shape shape = with_context(fmt::format("layer '{}' ({})", name, name_of(op)), [&] {
    std::vector<Shape> shapes;
    for (const ValueId id : operands) {
      if (!shapes.empty() && takes_weights(op) && !values.at(id).constant) fail("its weights must be constant");
      shapes.push_back(values.at(id).shape);
    }
    return output_shape(op, shapes);
  });
  const ValueId output = add_value({std::move(name), std::move(shape), {}});
  nodes.push_back({std::move(op), std::move(operands), output});
  return output;
}

ValueId Graph::find(std::string_view name) const {
  for (const std::vector<ValueId>& ids : {inputs, node_outputs(*this)}) {
    for (const ValueId id : ids) {
      if (values[id].name == name) return id;
    }
  }
  fail("the network computes no tensor '{}'; posescope inspect lists the names", name);
}

std::vector<Port> Graph::ports(Direction direction) const {
  std::vector<Port> result;
  for (const ValueId id : direction == Direction::input ? inputs : outputs) {
    result.push_back({values[id].name, DType::f32, shape(id), dense_strides(shape(id)), direction});
  }
  return result;
}

double Graph::flops(const Node& node) const {
  const auto product = [](int64_t a, int64_t b) { return 2 * static_cast<double>(a) * static_cast<double>(b); };
  const Shape& x = shape(node.inputs[0]);
  if (std::holds_alternative<Conv>(node.op))
    return product(Dims(shape(node.output)).pixels(), count(shape(node.inputs[1])));
  if (std::holds_alternative<ConvTranspose>(node.op)) return product(Dims(x).pixels(), count(shape(node.inputs[1])));
  if (std::holds_alternative<MatMul>(node.op)) return product(count(shape(node.output)), x.back());
  if (std::holds_alternative<Attention>(node.op)) return 2 * product(Dims(x).pixels(), count(x));
  return 0;
}

std::vector<std::shared_ptr<const void>> Graph::mapped_files() const {
  std::vector<std::shared_ptr<const void>> files;
  for (const Value& value : values) {
    const auto& owner = value.constant.owner;
    if (is_mapped(owner) && std::ranges::count(files, owner) == 0) files.push_back(owner);
  }
  return files;
}

double Graph::flops() const {
  double total = 0;
  for (const Node& node : nodes) total += flops(node);
  return total;
}

int64_t Graph::parameters() const {
  const std::vector<int> uses = Uses(*this).count;
  int64_t total = 0;
  for (ValueId id = 0; id < values.size(); ++id) total += values[id].constant && uses[id] > 0 ? count(shape(id)) : 0;
  return total;
}

int64_t Graph::peak_activations() const {
  std::vector<int> uses_left = Uses(*this).count;
  int64_t held = 0, peak = 0;
  for (const ValueId id : inputs) held += count(shape(id));
  for (const Node& node : nodes) {
    held += count(shape(node.output));
    peak = std::max(peak, held);
    for (const ValueId id : node.inputs) held -= --uses_left[id] == 0 && !values[id].constant ? count(shape(id)) : 0;
  }
  return peak;
}

std::vector<ValueId> node_outputs(const Graph& graph) {
  std::vector<ValueId> all;
  for (const Node& node : graph.nodes) all.push_back(node.output);
  return all;
}

Uses::Uses(const Graph& graph) : producer(graph.values.size()), count(graph.values.size()) {
  for (const Node& node : graph.nodes) {
    producer[node.output] = &node;
    for (const ValueId id : node.inputs) ++count[id];
  }
  for (const ValueId id : graph.outputs) ++count[id];
}

}  // namespace posescope
