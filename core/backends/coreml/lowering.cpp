// Translates a graph into the operations that the Neural Engine takes well.
#include <algorithm>

#include "backends/coreml/mil_writer.h"
#include "backends/coreml/package.h"
#include "base/error.h"
#include "graph/float16.h"
#include "graph/rewrites.h"

namespace posescope::coreml {
namespace {

const Shape channels_first{0, 3, 1, 2};

/// This is the widest float16 kernel that M1's Neural Engine is reported to take.
constexpr int64_t widest_kernel = 13;

/// A shuffle that would need more weights than this is left to `gather`.
constexpr int64_t largest_shuffle = 1 << 22;

/// `Held` is a graph's value as the program holds it: with its axes in the order `axes`. A picture may also be flat,
/// (1, channels, 1, pixels), which gives the Neural Engine the long last axis that it wants.
struct Held {
  Var var;
  Shape axes;
};

class Lowering {
 public:
  Lowering(const Graph& graph, MilWriter& mil) : graph_(graph), mil_(mil), held_(graph.values.size()) {}

  Feature input(ValueId id) {
    const bool transposed = std::ranges::any_of(graph_.nodes, [&](const Node& node) {
      return node.inputs[0] == id && std::holds_alternative<Transpose>(node.op);
    });
    const Shape axes = graph_.shape(id).size() == 4 && !transposed ? channels_first : in_order(graph_.shape(id).size());
    held_[id] = {mil_.input(mil_.claim(graph_.values[id].name), pick(graph_.shape(id), axes), summary(id, axes)), axes};
    return {held_[id].var.name, held_[id].var.shape, axes};
  }

  void lower(const Node& node) {
    node_ = &node;
    mil_.begin_layer(graph_.values[node.output].name);
    held_[node.output] = std::visit([&](const auto& op) { return lower(op); }, node.op);
    for (const ValueId id : node.inputs) release_pages(graph_.values[id].constant);
  }

  Feature output(ValueId id, const std::string& name) {
    const Shape axes = held(id).axes;
    const Var value = arranged(id, axes);
    mil_.output(mil_.op("identity", {{"x", value}}, value.shape, name), summary(id, axes));
    return {name, value.shape, axes};
  }

 private:
  std::string summary(ValueId id, const Shape& axes) const {
    return fmt::format("The network's {} tensor, with its axes in the order {}", to_string(graph_.shape(id)),
                       to_string(axes));
  }

  const Held& held(ValueId id) {
    if (const Tensor& constant = graph_.values[id].constant; constant && held_[id].var.name.empty()) {
      const Shape axes = constant.shape.size() == 4 ? channels_first : in_order(constant.shape.size());
      held_[id] = {mil_.weights(constant.permuted(axes)), axes};
    }
    return held_[id];
  }

  Var reshape(const Var& x, const Shape& shape) {
    return x.shape == shape ? x : mil_.op("reshape", {{"x", x}, {"shape", mil_.integers(shape)}}, shape);
  }

  Var transpose(const Var& x, const Shape& order) {
    return order == in_order(order.size())
               ? x
               : mil_.op("transpose", {{"x", x}, {"perm", mil_.integers(order)}}, pick(x.shape, order));
  }

  Var arranged(ValueId id, const Shape& axes) {
    const Held& value = held(id);
    return transpose(reshape(value.var, pick(graph_.shape(id), value.axes)), pick(inverse(value.axes), axes));
  }

  Var operand(size_t index) { return held(node_->inputs[index]).var; }
  Var picture(size_t index = 0) { return arranged(node_->inputs[index], channels_first); }

  /// Returns an input as it is held, flat or not, for operators that treat each pixel alone.
  Var pixels(size_t index = 0) {
    return held(node_->inputs[index]).axes == channels_first ? operand(index) : picture(index);
  }

  Var flat(size_t index = 0) {
    const Var x = pixels(index);
    return reshape(x, {1, x.shape[1], 1, x.shape[2] * x.shape[3]});
  }

  Shape result_shape() const { return pick(graph_.shape(node_->output), channels_first); }
  Var sides(const Padding& padding) {
    return mil_.integers({padding.top, padding.bottom, padding.left, padding.right});
  }
  Var binary(const char* type, const Var& x, const Var& y) {
    return mil_.op(type, {{"x", x}, {"y", y}}, broadcast(x.shape, y.shape));
  }

  Var activate(const Var& x, Activation activation) {
    switch (activation) {
      case Activation::none: break;
      case Activation::relu: return mil_.op("relu", {{"x", x}}, x.shape);
      case Activation::relu6: return mil_.op("relu6", {{"x", x}}, x.shape);
      case Activation::sigmoid: return mil_.op("sigmoid", {{"x", x}}, x.shape);
      case Activation::gelu: return mil_.op("gelu", {{"x", x}, {"mode", mil_.text("EXACT")}}, x.shape);
      case Activation::silu: return mil_.op("silu", {{"x", x}}, x.shape);
      case Activation::erf: return mil_.op("erf", {{"x", x}}, x.shape);
      case Activation::exp: return mil_.op("exp", {{"x", x}}, x.shape);
      case Activation::sqrt: return mil_.op("sqrt", {{"x", x}}, x.shape);
      case Activation::abs: return mil_.op("abs", {{"x", x}}, x.shape);
      case Activation::log: return mil_.op("log", {{"x", x}, {"epsilon", mil_.half(0)}}, x.shape);
      case Activation::sin: return mil_.op("sin", {{"x", x}}, x.shape);
      case Activation::cos: return mil_.op("cos", {{"x", x}}, x.shape);
      case Activation::hard_sigmoid:
        return mil_.op("sigmoid_hard", {{"x", x}, {"alpha", mil_.half(1.0F / 6)}, {"beta", mil_.half(0.5F)}}, x.shape);
    }
    return x;
  }

  const Tensor& kernel() const { return graph_.values[node_->inputs[1]].constant; }

  Var pad(const Var& x, const Padding& by) {
    return mil_.op("pad",
                   {{"x", x}, {"pad", sides(by)}, {"mode", mil_.text("constant")}, {"constant_val", mil_.half(0)}},
                   {1, x.shape[1], by.top + x.shape[2] + by.bottom, by.left + x.shape[3] + by.right});
  }

  Var slice(const Var& x, const Shape& begin, const Shape& size) {
    return mil_.op("slice_by_size", {{"x", x}, {"begin", mil_.integers(begin)}, {"size", mil_.integers(size)}}, size);
  }

  MilWriter::Arguments convolution(const Var& x, const Tensor& weights, const Var& bias, int64_t stride,
                                   const Padding& padding, int64_t groups) {
    MilWriter::Arguments arguments{{"x", x},
                                   {"weight", mil_.weights(weights)},
                                   {"bias", bias},
                                   {"strides", mil_.integers({stride, stride})},
                                   {"pad_type", mil_.text("custom")},
                                   {"pad", sides(padding)},
                                   {"dilations", mil_.integers({1, 1})},
                                   {"groups", mil_.integer(groups)}};
    return arguments;
  }

  /// Patches that don't overlap are moved into the channels, where a 1×1 convolution gives the same sums.
  Held lower_patches(const Conv& op) {
    const Shape shape = result_shape();
    Var x = op.padding == Padding{} ? picture() : pad(picture(), op.padding);
    const Shape covered{1, x.shape[1], shape[2] * op.stride, shape[3] * op.stride};
    if (x.shape != covered) x = slice(x, Shape(4), covered);
    const int64_t depth = x.shape[1] * op.stride * op.stride;
    x = mil_.op("space_to_depth", {{"x", x}, {"block_size", mil_.integer(op.stride)}}, {1, depth, shape[2], shape[3]});
    const auto arguments = convolution(x, kernel().reshaped({shape[1], depth, 1, 1}), operand(2), 1, {}, 1);
    return {activate(mil_.op("conv", arguments, shape), op.activation), channels_first};
  }

  Held lower(const Conv& op) {
    const Shape& w = kernel().shape;
    if (!op.depthwise && op.stride > widest_kernel && w[1] == op.stride && w[2] == op.stride) return lower_patches(op);
    const bool pointwise = op.is_pointwise(w[1], w[2]);
    const Var x = pointwise ? pixels() : picture();
    const Shape shape = pointwise ? Shape{1, result_shape()[1], x.shape[2], x.shape[3]} : result_shape();
    const auto arguments = convolution(x, kernel().permuted(op.depthwise ? Shape{3, 0, 1, 2} : channels_first),
                                       operand(2), op.stride, op.padding, op.depthwise ? w[3] : 1);
    return {activate(mil_.op("conv", arguments, shape), op.activation), channels_first};
  }

  Held lower(const ConvTranspose& op) {
    auto arguments = convolution(picture(), kernel().permuted({3, 0, 1, 2}), operand(2), op.stride,
                                 {op.padding, op.padding, op.padding, op.padding}, 1);
    arguments.emplace_back("output_shape", mil_.integers(result_shape()));
    return {mil_.op("conv_transpose", arguments, result_shape()), channels_first};
  }

  static Held lower(const OverlapAdd&) { fail("Core ML takes a graph as loaded, not one rewritten for the CPU"); }

  Held lower(const Add& op) {
    const Held first = held(node_->inputs[0]);
    const Var second = held(node_->inputs[1]).axes == first.axes ? operand(1) : arranged(node_->inputs[1], first.axes);
    return {activate(binary("add", first.var, reshape(second, first.var.shape)), op.activation), first.axes};
  }

  Held lower(const Combine& op) {
    const ValueId a = node_->inputs[0], b = node_->inputs[1];
    const Shape axes = held(graph_.values[a].constant || count(graph_.shape(a)) < count(graph_.shape(b)) ? b : a).axes;
    const auto side = [&](ValueId id) {
      const Tensor& constant = graph_.values[id].constant;
      return constant ? mil_.weights(constant.permuted(axes)) : arranged(id, axes);
    };
    constexpr std::array types{"add", "sub", "mul", "real_div", "maximum", "minimum"};
    const Var x = side(a), y = side(b);
    return {binary(types.at(static_cast<size_t>(op.kind)), x, y), axes};
  }

  Held lower(const Activate& op) { return {activate(operand(0), op.activation), held(node_->inputs[0]).axes}; }

  Held lower(const Quantize& op) {
    Var x = operand(0);
    if (std::isfinite(op.least) || std::isfinite(op.most)) {
      const Var least = mil_.half(std::max(op.least, -largest_half)), most = mil_.half(std::min(op.most, largest_half));
      x = mil_.op("clip", {{"x", x}, {"alpha", least}, {"beta", most}}, x.shape);
    }
    if (rounds_in_float16(op)) {
      const Var step = mil_.half(op.step);
      x = binary("mul", mil_.op("round", {{"x", binary("real_div", x, step)}}, x.shape), step);
    }
    return {x, held(node_->inputs[0]).axes};
  }

  Held lower(const Prelu&) {
    const Var x = pixels();
    return {mil_.op("prelu", {{"x", x}, {"alpha", operand(1)}}, x.shape), channels_first};
  }

  Held lower(const Pad& op) { return {pad(picture(), op.padding), channels_first}; }

  Held lower(const MaxPool& op) {
    return {mil_.op("max_pool",
                    {{"x", picture()},
                     {"kernel_sizes", mil_.integers({op.size, op.size})},
                     {"strides", mil_.integers({op.stride, op.stride})},
                     {"pad_type", mil_.text("custom")},
                     {"pad", sides(op.padding)},
                     {"ceil_mode", mil_.flag(false)}},
                    result_shape()),
            channels_first};
  }

  Held lower(const Resize& op) {
    const Var x = picture();
    const bool corners = op.mode == Resize::Mode::corners;
    if (op.height % x.shape[2] != 0 || op.width % x.shape[3] != 0) {
      return {mil_.op("resize_bilinear",
                      {{"x", x},
                       {"target_size_height", mil_.integer(op.height)},
                       {"target_size_width", mil_.integer(op.width)},
                       {"sampling_mode", mil_.text(corners ? "STRICT_ALIGN_CORNERS" : "UNALIGN_CORNERS")}},
                      result_shape()),
              channels_first};
    }
    MilWriter::Arguments arguments{{"x", x},
                                   {"scale_factor_height", mil_.integer(op.height / x.shape[2])},
                                   {"scale_factor_width", mil_.integer(op.width / x.shape[3])}};
    if (op.mode == Resize::Mode::repeat)
      return {mil_.op("upsample_nearest_neighbor", arguments, result_shape()), channels_first};
    arguments.insert(arguments.end(),
                     {{"align_corners", mil_.flag(corners)}, {"half_pixel_centers", mil_.flag(!corners)}});
    return {mil_.op("upsample_bilinear", arguments, result_shape()), channels_first};
  }

  Held lower(const DepthToSpace& op) {
    return {mil_.op("depth_to_space", {{"x", picture()}, {"block_size", mil_.integer(op.block)}}, result_shape()),
            channels_first};
  }

  Held lower(const Reshape& op) {
    const ValueId id = node_->inputs[0];
    const Shape& from = graph_.shape(id);
    const bool only_pixels = held(id).axes == channels_first && op.shape.size() == 4 && op.shape[0] == 1 &&
                             from[0] == 1 && op.shape[3] == from[3];
    if (only_pixels) return held(id);
    return {reshape(arranged(id, in_order(graph_.shape(id).size())), op.shape), in_order(op.shape.size())};
  }

  Held lower(const Concat& op) {
    const Held first = held(node_->inputs[0]);
    // Flat parts stay flat if they are joined by their channels.
    const bool channels = op.axis == 3 && first.axes == channels_first;
    const int64_t axis = inverse(first.axes)[op.axis];
    MilWriter::Arguments arguments;
    for (size_t i = 0; i < node_->inputs.size(); ++i) {
      const Var part = channels ? pixels(i) : arranged(node_->inputs[i], first.axes);
      arguments.emplace_back(
          "values", channels ? reshape(part, {1, part.shape[1], first.var.shape[2], first.var.shape[3]}) : part);
    }
    Shape shape = arguments[0].second.shape;
    shape[axis] = graph_.shape(node_->output)[op.axis];
    arguments.insert(arguments.end(), {{"axis", mil_.integer(axis)}, {"interleave", mil_.flag(false)}});
    return {mil_.op("concat", arguments, shape), first.axes};
  }

  /// The Neural Engine is reported to have no gather, so a shuffle is a 1×1 convolution of ones and zeros.
  Held lower_shuffle(const Gather& op) {
    const Var x = pixels();
    const int64_t out = std::ssize(op.places);
    const Tensor ones = Tensor::zeros(DType::f32, {out, x.shape[1], 1, 1});
    for (int64_t i = 0; i < out; ++i) ones.floats()[i * x.shape[1] + op.places[i]] = 1;
    const auto arguments = convolution(x, ones, mil_.weights(Tensor::zeros(DType::f32, {out})), 1, {}, 1);
    return {mil_.op("conv", arguments, {1, out, x.shape[2], x.shape[3]}), channels_first};
  }

  Held lower(const Gather& op) {
    if (node_->inputs.size() > 1) return lower(OverlapAdd{});
    const Shape &from = graph_.shape(node_->inputs[0]), &places = op.places;
    const int64_t spacing = op.stride();
    if (spacing == 0 && from.size() == 4 && from[0] == 1 && op.axis == 3 &&
        from[3] * std::ssize(places) <= largest_shuffle)
      return lower_shuffle(op);

    const Shape axes = held(node_->inputs[0]).axes, shape = pick(graph_.shape(node_->output), axes);
    const Var x = arranged(node_->inputs[0], axes);
    const int64_t axis = inverse(axes)[op.axis];
    if (spacing == 0) {
      return {mil_.op("gather",
                      {{"x", x},
                       {"indices", mil_.integers(places)},
                       {"axis", mil_.integer(axis)},
                       {"batch_dims", mil_.integer(0)}},
                      shape),
              axes};
    }
    Shape begin(axes.size()), end = x.shape, stride(axes.size(), 1);
    std::tie(begin[axis], end[axis], stride[axis]) = std::tuple(places.front(), places.back() + 1, spacing);
    if (spacing == 1) return {slice(x, begin, shape), axes};
    const Var none = mil_.flags(axes.size(), false);
    return {mil_.op("slice_by_index",
                    {{"x", x},
                     {"begin", mil_.integers(begin)},
                     {"end", mil_.integers(end)},
                     {"stride", mil_.integers(stride)},
                     {"begin_mask", none},
                     {"end_mask", none},
                     {"squeeze_mask", none}},
                    shape),
            axes};
  }

  Held lower(const Reduce& op) {
    const Shape axes = held(node_->inputs[0]).axes;
    const Var x = arranged(node_->inputs[0], axes), axis = mil_.integers({inverse(axes)[op.axis]});
    constexpr std::array types{"reduce_sum", "reduce_mean", "reduce_max", "reduce_l2_norm"};
    return {mil_.op(types.at(static_cast<size_t>(op.kind)), {{"x", x}, {"axes", axis}, {"keep_dims", mil_.flag(true)}},
                    pick(graph_.shape(node_->output), axes)),
            axes};
  }

  Held lower(const MatMul&) {
    const Shape &shape = graph_.shape(node_->output), axes = in_order(shape.size());
    const Var no = mil_.flag(false);
    return {mil_.op("matmul",
                    {{"x", arranged(node_->inputs[0], axes)},
                     {"y", arranged(node_->inputs[1], axes)},
                     {"transpose_x", no},
                     {"transpose_y", no}},
                    shape),
            axes};
  }

  Held lower(const Softmax&) {
    const Shape axes = held(node_->inputs[0]).axes;
    const Var x = arranged(node_->inputs[0], axes);
    return {mil_.op("softmax", {{"x", x}, {"axis", mil_.integer(inverse(axes).back())}}, x.shape), axes};
  }

  /// A transpose only renames the axes.
  Held lower(const Transpose& op) {
    const Shape axes = held(node_->inputs[0]).axes;
    return {arranged(node_->inputs[0], axes), pick(inverse(op.axes), axes)};
  }

  Held lower(const LayerNorm& op) {
    const Var x = binary("mul", flat(), mil_.half(1 / norm_headroom));
    const Var epsilon = mil_.half(epsilon_with_headroom(op));
    return {
        mil_.op(
            "layer_norm",
            {{"x", x}, {"axes", mil_.integers({1})}, {"gamma", operand(1)}, {"beta", operand(2)}, {"epsilon", epsilon}},
            x.shape),
        channels_first};
  }

  /// Attention is split by head. The channels stay first throughout, so that only the keys are transposed, once.
  Held lower(const Attention& op) {
    const Var values = flat(2);
    const int64_t depth = values.shape[1] / op.heads, tokens = values.shape[3];
    const Var queries = binary("mul", flat(0), mil_.half(1 / std::sqrt(static_cast<float>(depth))));
    const Var keys = transpose(flat(1), {0, 3, 2, 1});
    const Var equation = mil_.text("nchw,nwhu->nchu"), channel_axis = mil_.integer(1);
    MilWriter::Arguments heads;
    for (int64_t head = 0; head < op.heads; ++head) {
      const auto part = [&](const Var& x, size_t axis) {
        Shape begin(4), size = x.shape;
        begin[axis] = head * depth;
        size[axis] = depth;
        return slice(x, begin, size);
      };
      const Var scores =
          mil_.op("einsum", {{"values", part(keys, 3)}, {"values", part(queries, 1)}, {"equation", equation}},
                  {1, tokens, 1, tokens});
      const Var weights = mil_.op("softmax", {{"x", scores}, {"axis", channel_axis}}, scores.shape);
      heads.emplace_back("values",
                         mil_.op("einsum", {{"values", part(values, 1)}, {"values", weights}, {"equation", equation}},
                                 {1, depth, 1, tokens}));
    }
    heads.insert(heads.end(), {{"axis", channel_axis}, {"interleave", mil_.flag(false)}});
    return {mil_.op("concat", heads, values.shape), channels_first};
  }

  const Graph& graph_;
  MilWriter& mil_;
  std::vector<Held> held_;
  const Node* node_ = nullptr;
};

}  // namespace

Package::Package(const Graph& graph) {
  const Graph folded = fold_padding(fold_space_to_depth(guard_float16(graph)));
  MilWriter mil;
  Lowering lowering(folded, mil);
  for (const ValueId id : folded.inputs) inputs.push_back(lowering.input(id));
  std::vector<std::string> names;  // The names are claimed early, so that outputs keep their own.
  for (const ValueId id : folded.outputs) names.push_back(mil.claim(folded.values[id].name));
  for (const Node& node : folded.nodes) lowering.lower(node);
  for (size_t i = 0; i < names.size(); ++i) outputs.push_back(lowering.output(folded.outputs[i], names[i]));
  model = mil.model_bytes();
  weights = mil.take_weights();
}

}  // namespace posescope::coreml
