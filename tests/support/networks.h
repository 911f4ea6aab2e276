#pragma once

#include "backends/reference/reference.h"
#include "support.h"

namespace posescope::test {

/// Random networks that reach every operator, fusion and tail.
class Networks {
 public:
  Random random;
  Graph graph;

  void make_next() {
    graph = {};
    const int64_t side = random.between(0, 2) == 0 ? 44 : 12;  // both ways of splitting the work
    ValueId x = graph.add_input(
        "x", {1, random.between(side / 2 - 5, side), random.between(side / 2 - 5, side), random.between(1, 40)});
    if (random.between(0, 5) == 0) x = graph.add("turn", Transpose{{0, 2, 3, 1}}, {x});
    for (int64_t layers = random.between(1, 4); layers > 0 && count(graph.shape(x)) < 200'000; --layers) {
      x = layer(x);
      if (random.between(0, 3) == 0) graph.outputs.push_back(x);
    }
    graph.outputs.push_back(x);
    if (graph.flops() > 5e7) make_next();  // plain loops would take too long
  }

  /// One layer that is wide enough for the reduced precisions, with or without a residual.
  void make_wide() {
    graph = {};
    const ValueId x =
        graph.add_input("x", {1, random.between(1, 5), random.between(1, 15), 128 * random.between(1, 3)});
    const Activation kind = random.between(0, 1) == 0 ? Activation::none : Activation::gelu;
    const ValueId y = conv(x, random.between(256, 330), 1, 1, {.activation = kind});
    graph.outputs = {random.between(0, 1) == 0 ? y : graph.add("add", Add{}, {y, weights(graph.shape(y))})};
  }

  ValueId weights(const Shape& shape, int64_t fan_in = 1) {
    return graph.add_constant("w", random.tensor(shape, 1 / std::sqrt(static_cast<float>(fan_in))));
  }

  ValueId conv(ValueId x, int64_t out, int64_t height, int64_t width, Conv op) {
    const int64_t in = graph.shape(x)[3];
    return graph.add("conv", op,
                     {x, weights({op.depthwise ? 1 : out, height, width, in}, height * width * (op.depthwise ? 1 : in)),
                      weights({op.depthwise ? in : out})});
  }

 private:
  Activation activation() { return static_cast<Activation>(random.between(0, static_cast<int64_t>(Activation::erf))); }

  ValueId window(ValueId x, bool depthwise) {
    const int64_t height = random.between(1, 5), width = random.between(1, 5), top = random.between(0, height),
                  left = random.between(0, width);
    const Padding padding{top, left, std::max<int64_t>(0, height - 1 - top), std::max<int64_t>(0, width - 1 - left)};
    const bool apart = random.between(0, 1) == 0;
    return conv(apart ? graph.add("pad", Pad{padding}, {x}) : x, random.between(1, 70), height, width,
                {random.between(1, 3), apart ? Padding{} : padding, depthwise, activation()});
  }

  ValueId linear(ValueId x, int64_t out) { return conv(x, out, 1, 1, {.activation = activation()}); }

  ValueId positive(ValueId x) {
    return graph.add("exp", Activate{Activation::exp}, {graph.add("erf", Activate{Activation::erf}, {x})});
  }

  ValueId combine(ValueId x) {
    Shape shape = graph.shape(x);
    for (int64_t& extent : shape) extent = random.between(0, 1) == 0 ? 1 : extent;
    const auto kind = Combine::Kind(random.between(0, 5));
    std::vector operands{x, positive(weights(shape))};
    if (kind != Combine::Kind::divide && random.between(0, 1) == 0) std::swap(operands[0], operands[1]);
    return graph.add("combine", Combine{kind}, operands);
  }

  /// Runs of neighbours, with jumps between.
  ValueId gather(ValueId x) {
    Gather op{std::min<int64_t>(random.between(1, 5), 3)};
    const int64_t length = graph.shape(x)[op.axis];
    for (int64_t left = random.between(1, length), place = 0; left > 0; --left)
      op.places.push_back(place = random.between(0, 3) == 0 ? random.between(0, length - 1) : (place + 1) % length);
    return graph.add("gather", op, {x});
  }

  ValueId shuffle(ValueId x) {
    const int64_t half = graph.shape(x)[3];
    Gather op{3};
    for (int64_t i = 0; i < 2 * half; ++i) op.places.push_back(i % 2 * half + i / 2);
    return graph.add("shuffle", op, {graph.add("concat", Concat{3}, {x, linear(x, half)})});
  }

  /// Sometimes a corner comes twice, which no wider window can stand for.
  ValueId space_to_depth(ValueId x) {
    const auto every_second = [&](ValueId from, int64_t axis, int64_t start) {
      Gather op{axis};
      for (int64_t i = start; i < graph.shape(from)[axis]; i += 2) op.places.push_back(i);
      return graph.add("slice", op, {from});
    };
    std::vector<ValueId> corners;
    for (const int64_t corner : Shape{0, 2, 1, random.between(0, 3) == 0 ? 1 : 3})
      corners.push_back(every_second(every_second(x, 1, corner / 2), 2, corner % 2));
    return graph.add("stack", Concat{3}, corners);
  }

  ValueId layer(ValueId x) {
    const Dims size(graph.shape(x));
    const int64_t k = 2 * random.between(1, 2) + 1;
    switch (random.between(0, 25)) {
      case 0: return window(x, false);
      case 1: return window(x, true);
      case 2: return linear(window(window(x, false), true), random.between(1, 50));
      case 3:
        return graph.add("add", Add{activation()},
                         {x, linear(conv(linear(x, random.between(8, 120)), 0, k, k,
                                         {1, {k / 2, k / 2, k / 2, k / 2}, true, Activation::relu6}),
                                    size.channels)});
      case 4: return graph.add("act", Activate{activation()}, {graph.add("add", Add{}, {x, weights(graph.shape(x))})});
      case 5:
        return graph.add("pool", MaxPool{k, random.between(1, 2), {k / 2, k / 2, k / 2, k / 2}},
                         {graph.add("pad", Pad{{1, 0, 0, 2}}, {x})});
      case 6:
        return graph.add("resize",
                         Resize{random.between(1, 30), random.between(1, 30), Resize::Mode(random.between(0, 1))}, {x});
      case 7: return graph.add("spread", DepthToSpace{2}, {linear(x, 4 * random.between(1, 9))});
      case 8: return graph.add("norm", LayerNorm{1e-2F}, {x, weights({size.channels}), weights({size.channels})});
      case 9: return graph.add("attention", Attention{3}, {linear(x, 9 * k), linear(x, 9 * k), linear(x, 9 * k)});
      case 10:
        return graph.add("up", ConvTranspose{random.between(1, 2), 1},
                         {x, weights({k, 4, 4, size.channels}, 16 * size.channels), weights({k})});
      case 11:
        return graph.add("turn", Transpose{{0, 3, 1, 2}}, {graph.add("concat", Concat{random.between(1, 3)}, {x, x})});
      case 12: return graph.add("repeat", Resize{2 * size.height, 3 * size.width, Resize::Mode::repeat}, {x});
      case 13: return combine(x);
      case 14: return gather(gather(graph.add("concat", Concat{3}, {x, linear(x, k)})));
      case 15: return graph.add("reduce", Reduce{Reduce::Kind(random.between(0, 3)), random.between(1, 3)}, {x});
      case 16: return graph.add("product", MatMul{}, {linear(x, size.width), linear(x, random.between(1, 40))});
      case 17: return graph.add("softmax", Softmax{}, {x});
      case 18: return graph.add("root", Activate{Activation::sqrt}, {positive(x)});
      case 19:
        return graph.add("leak", Prelu{}, {graph.add("held", Quantize{0, -0.5F, 2}, {x}), weights({size.channels})});
      case 20: return linear(shuffle(x), size.channels);
      case 21: return conv(linear(x, 8 * k), k, k, k, {1, {k / 2, k / 2, k / 2, k / 2}, false, activation()});
      case 22:
        return window(space_to_depth(graph.add("even", Pad{{0, 0, size.height % 2, size.width % 2}}, {x})), false);
      case 23: {
        const ValueId small = graph.add("pool", MaxPool{1, 2}, {x});
        return graph.add("add", Add{activation()}, {graph.add("resize", Resize{size.height, size.width}, {small}), x});
      }
      case 24:
        return linear(graph.add("concat", Concat{3}, {linear(x, k), x, linear(x, 8 * k)}), random.between(1, 90));
      default: return graph.add("reshape", Reshape{{1, size.width, size.height, size.channels}}, {x});
    }
  }
};

inline std::vector<Tensor> expected_of(const Graph& graph, const std::vector<Tensor>& input) {
  return reference_backend().compile(graph, {})->run(input);
}

}  // namespace posescope::test
