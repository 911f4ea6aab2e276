// YOLOX's Focus layer is written as eight slices by its makers, and as reshapes and transposes by MMDeploy. Both are
// recognised by what they do: the layers are tried on a picture whose elements are their own numbers.
#include <algorithm>
#include <map>
#include <numeric>
#include <optional>

#include "graph/rewrites.h"

namespace posescope {
namespace {

constexpr size_t most_moves = 16;

bool only_moves_elements(const Op& op) {
  return std::holds_alternative<Reshape>(op) || std::holds_alternative<Transpose>(op) ||
         std::holds_alternative<Gather>(op) || std::holds_alternative<Concat>(op);
}

/// Holds the layers that make a value from one picture of twice its height and width, by moving elements alone.
struct Moves {
  std::optional<ValueId> picture;
  std::vector<const Node*> nodes;  // The nodes are in the order in which they run.
};

std::optional<Moves> moves_before(ValueId stacked, const Graph& graph, const Uses& uses) {
  const Dims size(graph.shape(stacked));
  const Shape unstacked{1, 2 * size.height, 2 * size.width, size.channels / 4};
  Moves moves;
  for (std::vector open{stacked}; !open.empty();) {
    const ValueId id = open.back();
    open.pop_back();
    const Node* node = uses.producer[id];
    if (graph.shape(id) == unstacked && moves.picture.value_or(id) == id) {
      moves.picture = id;
    } else if (node != nullptr && only_moves_elements(node->op) && moves.nodes.size() < most_moves) {
      moves.nodes.push_back(node);
      open.insert(open.end(), node->inputs.begin(), node->inputs.end());
    } else {
      return std::nullopt;
    }
  }
  std::ranges::sort(moves.nodes);  // The nodes lie in one vector, so their addresses give their order.
  return moves;
}

Tensor after_move(const Op& op, const std::vector<Tensor>& inputs) {
  if (const auto* reshape = std::get_if<Reshape>(&op)) return inputs[0].reshaped(reshape->shape);
  if (const auto* transpose = std::get_if<Transpose>(&op)) return inputs[0].permuted(transpose->axes);
  if (const auto* concat = std::get_if<Concat>(&op)) return concatenated(inputs, concat->axis);
  const auto& gather = std::get<Gather>(op);
  return gathered(inputs.size() == 1 ? inputs[0] : concatenated(inputs, gather.axis), gather.axis, gather.places);
}

/// Returns each stacked channel's place [row, column, channel] in a 2×2 square. The list is empty unless all pixels are
/// made alike.
std::vector<Shape> places_in_square(const Moves& moves, ValueId picture, const Graph& graph) {
  const Dims size(graph.shape(picture));
  std::vector<int32_t> numbers(count(graph.shape(picture)));
  std::iota(numbers.begin(), numbers.end(), 0);
  std::map<ValueId, Tensor> values{{picture, Tensor::view(DType::i32, graph.shape(picture), numbers.data())}};
  for (const Node* node : moves.nodes) {
    std::vector<Tensor> inputs;
    for (const ValueId id : node->inputs) inputs.push_back(values.at(id));
    values[node->output] = after_move(node->op, inputs);
  }
  const Tensor stacked = values.at(moves.nodes.back()->output).as(DType::i32);
  const std::span origins(reinterpret_cast<const int32_t*>(stacked.data), stacked.size());
  const int64_t depth = 4 * size.channels, columns = size.width / 2;
  for (int64_t pixel = 0; pixel < size.pixels() / 4; ++pixel) {
    const int64_t corner = 2 * (pixel / columns * size.width + pixel % columns) * size.channels;
    for (int64_t c = 0; c < depth; ++c) {
      if (origins[pixel * depth + c] != corner + origins[c]) return {};
    }
  }
  std::vector<Shape> places;
  for (const int32_t origin : origins.first(depth)) {
    const Shape& place = places.emplace_back(index_of(origin, {size.height, size.width, size.channels}));
    if (place[0] > 1 || place[1] > 1 || std::ranges::count(places, place) > 1) return {};
  }
  return places;
}

}  // namespace

Graph fold_space_to_depth(const Graph& graph) {
  return rewrite(graph, [&](const Node& node, const Uses& uses, Graph& out) {
    const auto* conv = std::get_if<Conv>(&node.op);
    if (conv == nullptr || conv->depthwise || graph.shape(node.inputs[0])[3] % 4 != 0) return node;
    const std::optional<Moves> moves = moves_before(node.inputs[0], graph, uses);
    if (!moves || !moves->picture) return node;
    const std::vector<Shape> places = places_in_square(*moves, *moves->picture, graph);
    if (places.empty()) return node;

    const Tensor& narrow = graph.values[node.inputs[1]].constant;
    const Shape& w = narrow.shape;
    const Tensor wide = Tensor::zeros(DType::f32, {w[0], w[1], 2, w[2], 2, w[3] / 4});
    for (int64_t i = 0; i < w[3]; ++i) {
      const int64_t y = places[i][0], x = places[i][1], channel = places[i][2];
      copy(narrow.slice(3, i, i + 1).reshaped({w[0], w[1], 1, w[2], 1, 1}),
           wide.slice(2, y, y + 1).slice(4, x, x + 1).slice(5, channel, channel + 1));
    }
    const ValueId weights = out.add_constant(graph.values[node.inputs[1]].name + ".spread",
                                             wide.reshaped({w[0], 2 * w[1], 2 * w[2], w[3] / 4}));
    const auto [top, left, bottom, right] = conv->padding;
    return Node{Conv{2 * conv->stride, {2 * top, 2 * left, 2 * bottom, 2 * right}, false, conv->activation},
                {*moves->picture, weights, node.inputs[2]},
                node.output};
  });
}

}  // namespace posescope
