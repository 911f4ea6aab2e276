// This file makes the steps of the operators that are not convolutions.
#include "backends/cpu/convolutions/convolution.h"
#include "base/error.h"

namespace posescope::cpu {
namespace {

Step elementwise_step(Workspace& space, const Group& group, const Epilogue& epilogue) {
  return [=, &space, in = space.data(group.input()), out = space.data(group.output()),
          size = count(space.graph.shape(group.output()))] {
    space.split(size, size < 4096 ? size : 256, size, [&](int64_t begin, int64_t end, int) {
      space.kernels.epilogue(in + begin, out + begin, end - begin, epilogue.at(begin));
    });
  };
}

struct StepMaker {
  Workspace& space;
  const Group& group;
  const Node& node = *group.other;
  const float* in = space.data(node.inputs[0]);
  float* out = space.data(group.output());

  Dims from() const { return Dims(space.graph.shape(node.inputs[0])); }
  Dims to() const { return Dims(space.graph.shape(node.output)); }

  /// Makes a step that calls `row(y, output row, scratch)` for each output row.
  template <class Row>
  Step by_rows(Row row) const {
    return [&space = space, row, out = out, size = to()] {
      space.split(size.height, 1, size.height, [&](int64_t top, int64_t bottom, int thread) {
        const int64_t length = size.width * size.channels;
        for (int64_t y = top; y < bottom; ++y) {
          row(y, out + y * length, space.scratch(thread));
          if (space.half()) space.kernels.epilogue(out + y * length, out + y * length, length, {.half = true});
        }
      });
    };
  }

  Step elementwise(const Epilogue& epilogue) const { return elementwise_step(space, group, epilogue); }

  /// Adds the rounding to a step that leaves its result unrounded.
  Step rounded(Step step) const {
    if (!space.half()) return step;
    return [step = std::move(step), &space = space, out = out, size = count(space.graph.shape(node.output))] {
      step();
      space.kernels.epilogue(out, out, size, {.half = true});
    };
  }

  Step operator()(const Conv&) const { fail("a convolution was left out of its group"); }
  Step operator()(const ConvTranspose&) const { fail("a transposed convolution was not rewritten"); }
  Step operator()(const Add& op) const {
    return elementwise({.residual = space.data(node.inputs[1]), .after = op.activation, .half = space.half()});
  }
  Step operator()(const Activate& op) const { return elementwise({.activation = op.activation, .half = space.half()}); }
  Step operator()(const Combine& op) const { return rounded(combine_step(space, node, op.kind)); }
  Step operator()(const Quantize& op) const {
    return rounded([=, &space = space, in = in, out = out, size = count(space.graph.shape(node.output))] {
      space.split(size, size < 4096 ? size : 256, size, [&](int64_t begin, int64_t end, int) {
        space.kernels.quantize(in + begin, out + begin, end - begin, op);
      });
    });
  }

  Step operator()(const Reshape&) const {
    return in == out ? Step([] {}) : elementwise({});
  }
  Step operator()(const Transpose& op) const { return transpose_step(space, node, op.axes); }
  Step operator()(const Gather& op) const { return gather_step(space, node, op); }
  Step operator()(const Concat& op) const {
    return gather_step(space, node, {op.axis, in_order(space.graph.shape(node.output)[op.axis])});
  }

  Step operator()(const DepthToSpace& op) const {
    const int64_t run = op.block * to().channels;
    return by_rows([=, in = in, from = from()](int64_t y, float* row, float*) {
      const float* source = in + y / op.block * from.width * from.channels + y % op.block * run;
      for (int64_t x = 0; x < from.width; ++x) std::copy_n(source + x * from.channels, run, row + x * run);
    });
  }

  Step operator()(const Reduce& op) const {
    const auto with = [&](float start, auto add, auto end) {
      return rounded([=, in = in, out = out, x = AxisSplit(space.graph.shape(node.inputs[0]), op.axis)] {
        const float* source = in;
        for (float* row = out; row < out + x.outer * x.inner; row += x.inner) {
          std::fill_n(row, x.inner, start);
          for (int64_t k = 0; k < x.length; ++k, source += x.inner)
            std::transform(row, row + x.inner, source, row, add);
          std::transform(row, row + x.inner, row, end);
        }
      });
    };
    if (op.kind == Reduce::Kind::maximum)
      return with_function(Combine::Kind::maximum, [&](auto most) { return with(-INFINITY, most, std::identity()); });
    if (op.kind == Reduce::Kind::length)
      return with(
          0, [](float sum, float x) { return sum + x * x; }, [](float sum) { return std::sqrt(sum); });
    const int64_t divisor = op.kind == Reduce::Kind::mean ? space.graph.shape(node.inputs[0])[op.axis] : 1;
    return with(0, std::plus(), [=](float sum) { return sum / static_cast<float>(divisor); });
  }

  Step operator()(const MatMul&) const {
    const Shape& shape = space.graph.shape(node.output);
    const AxisSplit a(space.graph.shape(node.inputs[0]), std::ssize(shape) - 2);
    const PackedMatrix layout(a.inner, shape.back(), space.kernels.vector_width);
    space.reserve_scratch(layout.floats());
    return [=, &space = space, in = in, second = space.data(node.inputs[1]), out = out] {
      space.pool.for_each(a.outer, [&](int64_t i, int thread) {
        PackedMatrix b = layout;
        b.data = space.scratch(thread);
        for (int64_t panel = 0; panel < b.panels(); ++panel)
          b.pack(panel, second + i * b.depth * b.columns, b.columns, 1, nullptr);
        space.kernels.gemm({one_run(in, b.depth, b.depth), i * a.length, a.length, b, 0, b.columns,
                            out + i * a.length * b.columns, b.columns, Epilogue{.half = space.half()}});
      });
    };
  }

  Step operator()(const Softmax&) const {
    const Shape& shape = space.graph.shape(node.output);
    const int64_t length = shape.back(), rows = count(shape) / length;
    space.reserve_scratch(length);
    return rounded([=, &space = space, in = in, out = out] {
      space.split(rows, 16, rows, [&](int64_t begin, int64_t end, int thread) {
        float* own = space.scratch(thread);  // The kernel reads past a row's end, where another thread may be writing.
        for (int64_t row = begin; row < end; ++row) {
          std::copy_n(in + row * length, length, own);
          space.kernels.softmax(own, 1, length);
          std::copy_n(own, length, out + row * length);
        }
      });
    });
  }

  Step operator()(const Prelu&) const {
    const int64_t length = to().width * to().channels;
    // The slopes are repeated for a whole row, so that vectors need not fit the channels.
    const float* slopes = space.packed(length, [&](float* memory) {
      copy(space.weights(node.inputs[1]).reshaped({1, to().channels}).repeated({to().width, to().channels}),
           Tensor::view(DType::f32, {to().width, to().channels}, memory));
    });
    return by_rows([=, in = in, prelu = space.kernels.prelu](int64_t y, float* row, float*) {
      prelu(in + y * length, slopes, row, length);
    });
  }

  Step operator()(const Pad& op) const {
    return by_rows([=, in = in, from = from(), to = to()](int64_t y, float* row, float*) {
      std::fill_n(row, to.width * to.channels, 0);
      const int64_t source = y - op.padding.top, length = from.width * from.channels;
      if (source >= 0 && source < from.height)
        std::copy_n(in + source * length, length, row + op.padding.left * to.channels);
    });
  }

  /// The maximum is taken down the window's rows first, and then along them.
  Step operator()(const MaxPool& op) const {
    const auto most_of = [size = op.size](const float* lines, int64_t count, int64_t first, int64_t length, float* to) {
      std::fill_n(to, length, -INFINITY);
      for (int64_t line = std::max<int64_t>(first, 0); line < std::min(first + size, count); ++line) {
        for (int64_t i = 0; i < length; ++i) to[i] = std::max(to[i], lines[line * length + i]);
      }
    };
    space.reserve_scratch(from().width * from().channels);
    return by_rows([=, in = in, from = from(), width = to().width](int64_t y, float* row, float* columns) {
      most_of(in, from.height, y * op.stride - op.padding.top, from.width * from.channels, columns);
      for (int64_t x = 0; x < width; ++x)
        most_of(columns, from.width, x * op.stride - op.padding.left, from.channels, row + x * from.channels);
    });
  }

  Step operator()(const Resize& op) const {
    const int64_t channels = from().channels, height = from().height;
    const int64_t length = from().width * channels, stretched = op.width * channels;
    std::vector<ResizeTap> columns;
    for (int64_t x = 0; x < op.width; ++x) columns.push_back(resize_tap(x, from().width, op.width, op.mode));
    space.reserve_scratch(length + slack + stretched);
    return [=, &space = space, in = in, out = out, epilogue = epilogue_of(space, group)] {
      space.split(op.height, 1, op.height, [&](int64_t top, int64_t bottom, int thread) {
        float* between = space.scratch(thread);
        for (int64_t y = top; y < bottom; ++y) {
          const ResizeTap v = resize_tap(y, height, op.height, op.mode);
          float* row = epilogue.residual != nullptr ? between + round_up(length, 16) : out + y * stretched;
          if (op.mode == Resize::Mode::repeat) {
            for (float* to = row; const ResizeTap& u : columns)
              to = std::copy_n(in + v.first * length + u.first * channels, channels, to);
          } else {
            space.kernels.stretch(in, {&v, 1}, length, between);
            space.kernels.stretch(between, columns, channels, row);
          }
          if (epilogue.half || epilogue.residual != nullptr)
            space.kernels.epilogue(row, out + y * stretched, stretched, epilogue.at(y * stretched));
        }
      });
    };
  }

  Step operator()(const OverlapAdd& op) const {
    return by_rows(
        [=, in = in, bias = space.data(node.inputs[1]), from = from(), to = to()](int64_t y, float* row, float*) {
          for (int64_t x = 0; x < to.width; ++x) std::copy_n(bias, to.channels, row + x * to.channels);
          for (int64_t ky = (y + op.padding) % op.stride; ky < op.size; ky += op.stride) {
            const int64_t v = (y + op.padding - ky) / op.stride;
            if (v < 0 || v >= from.height) continue;
            for (int64_t u = 0; u < from.width; ++u) {
              // One row of a patch covers neighbouring pixels, which lie side by side.
              const float* patch = in + (v * from.width + u) * from.channels + ky * op.size * to.channels;
              const int64_t start = (u * op.stride - op.padding) * to.channels,
                            end = std::min(op.size * to.channels, to.width * to.channels - start);
              for (int64_t i = std::max<int64_t>(0, -start); i < end; ++i) row[start + i] += patch[i];
            }
          }
        });
  }

  Step operator()(const LayerNorm& op) const {
    return by_rows([=, in = in, scale = space.data(node.inputs[1]), shift = space.data(node.inputs[2]), size = to(),
                    normalise = space.kernels.layer_norm](int64_t y, float* row, float*) {
      for (int64_t x = 0; x < size.width; ++x)
        normalise(in + (y * size.width + x) * size.channels, scale, shift, op.epsilon, row + x * size.channels,
                  size.channels);
    });
  }

  Step operator()(const Attention&) const { return attention_step(space, node); }
};

}  // namespace

Step rounding_step(Workspace& space, const Group& group) {
  return elementwise_step(space, group, epilogue_of(space, group));
}

Step operator_step(Workspace& space, const Group& group) {
  return std::visit(StepMaker{space, group}, group.other->op);
}

}  // namespace posescope::cpu
