// This file writes each operator as ONNX nodes. ONNX convolves with the channels first, so a value stays in whatever
// order of axes it was made in, until an operator needs another. A chain of convolutions then has no transposes within
// it.
#include "onnx/export/lowering.h"

#include <algorithm>
#include <cfloat>
#include <map>
#include <numbers>
#include <set>

#include "base/error.h"
#include "graph/float16.h"

namespace posescope::onnx {
namespace {

// These are the numbers of the types in onnx.proto.
constexpr int float32_type = 1, int64_type = 7, float16_type = 10;
enum AttributeType { one_real = 1, one_integer = 2, one_text = 3, many_integers = 7 };

const Shape planar{0, 3, 1, 2}, pixels{0, 1, 2, 3};

using Attribute = std::pair<const char*, std::variant<float, int64_t, std::string, Shape>>;

/// `Held` is an ONNX tensor that holds a value of the graph with its axes in this order.
struct Held {
  std::string name;
  Shape order;
};

Shape pads_of(const Padding& padding) { return {padding.top, padding.left, padding.bottom, padding.right}; }

/// Tells whether the places take one from each of several equal groups in turn, as in ShuffleNet.
bool is_shuffle(const Shape& places) {
  const int64_t length = std::ssize(places), group = places[1];
  if (group < 2 || length % group != 0) return false;
  const int64_t groups = length / group;
  for (int64_t i = 0; i < length; ++i) {
    if (places[i] != i % groups * group + i / groups) return false;
  }
  return true;
}

/// A number as large as this stands for infinity, as in an attention's mask.
constexpr float least_stand_in = 1e9F;

Tensor in_float16(const Tensor& tensor, const std::string& layer) {
  const Tensor values = Tensor::zeros(DType::f32, tensor.shape);
  copy(tensor, values);
  for (float& value : std::span(values.floats(), values.size())) {
    const float size = std::abs(value);
    if (size > largest_half && size < least_stand_in)
      fail("layer '{}' holds the number {}, but float16 ends at 65,504", layer, value);
    if (std::isfinite(value)) value = std::clamp(value, -largest_half, largest_half);
  }
  return values.as(DType::f16);
}

class Lowering {
 public:
  Lowering(const Graph& graph, DType precision, proto::Network& network, const StoreWeights& store)
      : graph_(graph), half_(precision == DType::f16), network_(network), store_(store) {}

  void run() {
    for (const ValueId id : graph_.inputs) made_[id] = {declare(*network_.add_inputs(), id), plain(id)};
    for (const ValueId id : graph_.outputs) declare(*network_.add_outputs(), id);
    for (auto& [id, input] : made_) {
      if (half_) input.name = emit("Cast", {input.name}, {{"to", int64_t{float16_type}}});
    }
    for (const Node& node : graph_.nodes) {
      node_ = &node;
      subject_ = graph_.values[node.output].name;
      made_[node.output] = std::visit(*this, node.op);
      ranks_[node.output] = ranks_.size() + 1;
    }
    for (int i = 0; const ValueId id : graph_.outputs) {
      if (half_)
        emit("Cast", {held(id, plain(id))}, {{"to", int64_t{float32_type}}});
      else
        emit("Identity", {held(id, plain(id))});
      network_.mutable_nodes()->rbegin()->set_outputs(0, network_.outputs(i++).name());
    }
  }

  Held operator()(const Conv& op) {
    const Tensor& w = constant(1);
    const bool pointwise = op.is_pointwise(w.shape[1], w.shape[2]) && !op.depthwise;
    if (pointwise && order_of(input(0)) == pixels) {  // This is a transformer's linear layer.
      const std::string product =
          emit("MatMul", {operand(0, pixels), weights(w.reshaped({w.shape[0], w.shape[3]}).permuted({1, 0}))});
      return {activated(emit("Add", {product, weights(constant(2))}), op.activation), pixels};
    }
    const std::string sum =
        emit("Conv",
             {operand(0, planar), weights(w.permuted(op.depthwise ? Shape{3, 0, 1, 2} : planar)), weights(constant(2))},
             {{"kernel_shape", Shape{w.shape[1], w.shape[2]}},
              {"strides", Shape{op.stride, op.stride}},
              {"pads", pads_of(op.padding)},
              {"group", op.depthwise ? w.shape[3] : 1}});
    return {activated(sum, op.activation), planar};
  }

  Held operator()(const ConvTranspose& op) {
    return {
        emit("ConvTranspose", {operand(0, planar), weights(constant(1).permuted({3, 0, 1, 2})), weights(constant(2))},
             {{"strides", Shape{op.stride, op.stride}}, {"pads", Shape(4, op.padding)}}),
        planar};
  }

  Held operator()(const OverlapAdd&) { fail("a graph is written before it is rewritten for the CPU"); }

  Held operator()(const Add& op) {
    const Held sum = (*this)(Combine{Combine::Kind::add});
    return {activated(sum.name, op.activation), sum.order};
  }

  Held operator()(const Combine& op) {
    constexpr std::array types{"Add", "Sub", "Mul", "Div", "Max", "Min"};
    const Shape order = newest_order();
    return {emit(types.at(static_cast<size_t>(op.kind)), operands(order)), order};
  }

  Held operator()(const Activate& op) {
    const Shape order = newest_order();
    return {activated(operand(0, order), op.activation), order};
  }

  /// This is spelled out, since runtimes would take QuantizeLinear as leave to quantize the weights around it anew.
  Held operator()(const Quantize& op) {
    const Shape order = newest_order();
    std::string x = operand(0, order);
    if (half_ ? rounds_in_float16(op) : op.step > 0) {
      x = emit("Div", {x, number(op.step)});
      if (op.nudge > 0) x = emit("Add", {x, emit("Clip", {x, number(-op.nudge), number(op.nudge)})});
      x = emit("Mul", {emit("Round", {x}), number(op.step)});
    }
    const float largest = half_ ? largest_half : FLT_MAX;
    return {emit("Clip", {x, number(std::max(op.least, -largest)), number(std::min(op.most, largest))}), order};
  }

  Held operator()(const Prelu&) {
    return {emit("PRelu", {operand(0, planar), weights(constant(1).reshaped({constant(1).size(), 1, 1}))}), planar};
  }

  Held operator()(const Pad& op) {
    const auto [top, left, bottom, right] = op.padding;
    return {emit("Pad", {operand(0, planar), integers({0, 0, top, left, 0, 0, bottom, right})}), planar};
  }

  Held operator()(const MaxPool& op) {
    std::string x = operand(0, planar);
    // ONNX Runtime would fold a Pad into the pool, where its zeros no longer count. A node between them prevents that.
    if (Uses(graph_).op_of<Pad>(input(0)) != nullptr) x = emit("Max", {x, x});
    return {emit("MaxPool", {x},
                 {{"kernel_shape", Shape{op.size, op.size}},
                  {"strides", Shape{op.stride, op.stride}},
                  {"pads", pads_of(op.padding)}}),
            planar};
  }

  Held operator()(const Resize& op) {
    constexpr std::array grids{"half_pixel", "align_corners", "asymmetric"};
    return {emit("Resize", {operand(0, planar), "", "", integers(pick(graph_.shape(node_->output), planar))},
                 {{"mode", op.mode == Resize::Mode::repeat ? "nearest" : "linear"},
                  {"nearest_mode", "floor"},
                  {"coordinate_transformation_mode", grids.at(static_cast<size_t>(op.mode))}}),
            planar};
  }

  Held operator()(const DepthToSpace& op) {
    return {emit("DepthToSpace", {operand(0, planar)}, {{"blocksize", op.block}}), planar};
  }

  Held operator()(const Reshape& op) { return {reshaped(operand(0, plain(input(0))), op.shape), plain(node_->output)}; }

  Held operator()(const Concat& op) {
    const Shape order = newest_order();
    if (node_->inputs.size() == 1) return {operand(0, order), order};
    return {emit("Concat", operands(order), {{"axis", inverse(order)[op.axis]}}), order};
  }

  Held operator()(const Gather& op) {
    const auto [joined, order] = (*this)(Concat{op.axis});
    const Shape& places = op.places;
    const int64_t axis = inverse(order)[op.axis];
    if (const int64_t stride = op.stride(); stride > 0) {
      return {emit("Slice", {joined, integers({places[0]}), integers({places.back() + 1}), integers({axis}),
                             integers({stride})}),
              order};
    }
    if (node_->inputs.size() == 1 && graph_.shape(input(0))[op.axis] == std::ssize(places) && is_shuffle(places)) {
      const Shape shape = pick(graph_.shape(node_->output), order);
      Shape groups = shape, axes = in_order(shape.size() + 1);
      groups[axis] = places[1];
      groups.insert(groups.begin() + axis, shape[axis] / places[1]);
      std::swap(axes[axis], axes[axis + 1]);
      return {reshaped(transposed(reshaped(joined, groups), axes), shape), order};
    }
    // The channels are gathered in two halves, since OpenVINO 2026.5 folds a whole permutation into the next
    // convolution the wrong way round.
    const auto middle = places.begin() + std::ssize(places) / 2;
    const auto part = [&, &all = joined](const Shape& some) {
      return emit("Gather", {all, integers(some)}, {{"axis", axis}});
    };
    return {emit("Concat", {part({places.begin(), middle}), part({middle, places.end()})}, {{"axis", axis}}), order};
  }

  Held operator()(const Reduce& op) {
    constexpr std::array types{"ReduceSum", "ReduceMean", "ReduceMax", "ReduceL2"};
    const char* type = types.at(static_cast<size_t>(op.kind));
    const Shape order = newest_order(), axes{inverse(order)[op.axis]};
    if (op.kind == Reduce::Kind::sum) return {emit(type, {operand(0, order), integers(axes)}), order};
    return {emit(type, {operand(0, order)}, {{"axes", axes}}), order};
  }

  Held operator()(const MatMul&) { return {emit("MatMul", operands(plain(input(0)))), plain(input(0))}; }
  Held operator()(const Softmax&) { return {emit("Softmax", operands(plain(input(0)))), plain(input(0))}; }

  Held operator()(const Transpose& op) {
    const Shape order = newest_order();
    return {operand(0, order), pick(inverse(op.axes), order)};
  }

  Held operator()(const LayerNorm& op) {
    const std::string x = half_ ? emit("Mul", {operand(0, pixels), number(1 / norm_headroom)}) : operand(0, pixels);
    return {emit("LayerNormalization", {x, weights(constant(1)), weights(constant(2))},
                 {{"epsilon", half_ ? epsilon_with_headroom(op) : op.epsilon}}),
            pixels};
  }

  Held operator()(const Attention& op) {
    const Dims size(graph_.shape(node_->output));
    const int64_t depth = size.channels / op.heads;
    const auto heads = [&](size_t index, const Shape& axes) {
      return transposed(reshaped(operand(index, pixels), {1, size.pixels(), op.heads, depth}), axes);
    };
    const std::string scale = number(1 / std::sqrt(static_cast<float>(depth)));
    const std::string queries = heads(0, {0, 2, 1, 3}), keys = heads(1, {0, 2, 3, 1});
    // Runtimes recognise a scale after the product, but in float16 the product alone may overflow.
    const std::string scores = half_ ? emit("MatMul", {emit("Mul", {queries, scale}), keys})
                                     : emit("Mul", {emit("MatMul", {queries, keys}), scale});
    const std::string mixed = emit("MatMul", {emit("Softmax", {scores}), heads(2, {0, 2, 1, 3})});
    return {reshaped(transposed(mixed, {0, 2, 1, 3}), graph_.shape(node_->output)), pixels};
  }

 private:
  ValueId input(size_t index) const { return node_->inputs[index]; }
  const Tensor& constant(size_t index) const { return graph_.values[input(index)].constant; }
  Shape plain(ValueId id) const { return in_order(graph_.shape(id).size()); }
  Shape order_of(ValueId id) const { return made_.contains(id) ? made_.at(id).order : plain(id); }

  /// Chooses the order of axes for an operator that takes any. A residual takes that of its branch, which the next
  /// layer is most like.
  Shape newest_order() const {
    const auto rank = [&](ValueId id) { return ranks_.contains(id) ? ranks_.at(id) : 0; };
    return order_of(std::ranges::max(node_->inputs, {}, rank));
  }

  std::string held(ValueId id, const Shape& order) {
    std::string& name = copies_[{id, order}];
    if (!name.empty()) return name;
    if (const Tensor& elements = graph_.values[id].constant) return name = weights(elements.permuted(order));
    const Held& made = made_.at(id);
    return name = order == made.order ? made.name : transposed(made.name, pick(inverse(made.order), order));
  }

  std::string operand(size_t index, const Shape& order) { return held(input(index), order); }

  std::vector<std::string> operands(const Shape& order) {
    std::vector<std::string> names;
    for (const ValueId id : node_->inputs) names.push_back(held(id, order));
    return names;
  }

  std::string transposed(const std::string& x, const Shape& axes) { return emit("Transpose", {x}, {{"perm", axes}}); }
  std::string reshaped(const std::string& x, const Shape& shape) { return emit("Reshape", {x, integers(shape)}); }

  std::string activated(const std::string& x, Activation activation) {
    switch (activation) {
      case Activation::none: break;
      case Activation::relu: return emit("Relu", {x});
      case Activation::relu6: return emit("Clip", {x, number(0), number(6)});
      case Activation::gelu: {  // Runtimes recognise PyTorch's spelling.
        const std::string erf = emit("Erf", {emit("Div", {x, number(std::numbers::sqrt2_v<float>)})});
        return emit("Mul", {emit("Mul", {x, emit("Add", {erf, number(1)})}), number(0.5F)});
      }
      case Activation::sigmoid: return emit("Sigmoid", {x});
      case Activation::silu: return emit("Mul", {x, emit("Sigmoid", {x})});
      case Activation::hard_sigmoid: return emit("HardSigmoid", {x}, {{"alpha", 1.0F / 6}});
      case Activation::erf: return emit("Erf", {x});
      case Activation::exp: return emit("Exp", {x});
      case Activation::sqrt: return emit("Sqrt", {x});
      case Activation::abs: return emit("Abs", {x});
      case Activation::log: return emit("Log", {x});
      case Activation::sin: return emit("Sin", {x});
      case Activation::cos: return emit("Cos", {x});
    }
    return x;
  }

  std::string unused_name(std::string name) {
    while (name.empty() || !names_.insert(name).second) name += fmt::format("_{}", names_.size());
    return name;
  }

  std::string declare(proto::Port& port, ValueId id) {
    port.set_name(unused_name(graph_.values[id].name));
    proto::Port::Array& array = *port.mutable_type()->mutable_array();
    array.set_type(float32_type);
    proto::Port::Axes& shape = *array.mutable_shape();
    for (const int64_t length : graph_.shape(id)) shape.add_axes()->set_length(length);
    return port.name();
  }

  proto::Constant& add_constant(int type, const Shape& shape) {
    proto::Constant& added = *network_.add_constants();
    added.set_name(unused_name(subject_ + "/constant"));
    added.set_type(type);
    added.mutable_shape()->Add(shape.begin(), shape.end());
    return added;
  }

  std::string weights(const Tensor& tensor) {
    proto::Constant& added = add_constant(half_ ? float16_type : float32_type, tensor.shape);
    store_(added, (half_ ? in_float16(tensor, subject_) : tensor.as(DType::f32)).bytes());
    return added.name();
  }

  std::string number(float value) {
    proto::Constant& added = add_constant(half_ ? float16_type : float32_type, {});
    if (half_)
      added.add_narrow(Half::from(value).bits);
    else
      added.add_floats(value);
    return added.name();
  }

  std::string integers(const Shape& values) {
    proto::Constant& added = add_constant(int64_type, {std::ssize(values)});
    added.mutable_wide()->Add(values.begin(), values.end());
    return added.name();
  }

  std::string emit(const char* type, const std::vector<std::string>& inputs,
                   const std::vector<Attribute>& attributes = {}) {
    proto::Node& node = *network_.add_nodes();
    node.set_type(type);
    node.set_name(unused_name(subject_ + "/" + type));
    node.add_outputs(node.name());
    for (const std::string& name : inputs) node.add_inputs(name);
    for (const auto& [name, value] : attributes) {
      constexpr std::array types{one_real, one_integer, one_text, many_integers};
      proto::Node::Attribute& added = *node.add_attributes();
      added.set_name(name);
      added.set_type(types.at(value.index()));
      if (const auto* real = std::get_if<float>(&value)) added.set_real(*real);
      if (const auto* integer = std::get_if<int64_t>(&value)) added.set_integer(*integer);
      if (const auto* text = std::get_if<std::string>(&value)) added.set_text(*text);
      if (const auto* list = std::get_if<Shape>(&value)) added.mutable_integers()->Add(list->begin(), list->end());
    }
    return node.name();
  }

  const Graph& graph_;
  bool half_;
  proto::Network& network_;
  const StoreWeights& store_;
  const Node* node_ = nullptr;
  std::string subject_;  // New names begin with this layer's.
  std::map<ValueId, Held> made_;
  std::map<ValueId, size_t> ranks_;  // The values are ranked in the order in which they were made.
  std::map<std::pair<ValueId, Shape>, std::string> copies_;
  std::set<std::string> names_;
};

}  // namespace

void lower(const Graph& graph, DType precision, proto::Network& network, const StoreWeights& store) {
  // Even a float32 file is run in float16 by OpenVINO's GPU and NPU, and by many other runtimes.
  const Graph guarded = guard_float16(graph);
  Lowering(guarded, precision, network, store).run();
}

}  // namespace posescope::onnx
