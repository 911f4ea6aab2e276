// The steps of the operators that are not convolutions.
#include "backends/cpu/workspace.h"
#include "base/error.h"

namespace posescope::cpu {
namespace {

struct StepMaker {
  Workspace& space;
  const Node& node;
  const float* in = space.data(node.inputs[0]);
  float* out = space.data(node.output);

  Dims from() const { return Dims(space.graph.shape(node.inputs[0])); }
  Dims to() const { return Dims(space.graph.shape(node.output)); }

  /// A step that calls `row(y, output row, scratch)` for each output row.
  template <class Row>
  Step by_rows(Row row) const {
    return [&space = space, row, out = out, size = to()] {
      space.split(size.height, 1, size.height, [&](int64_t top, int64_t bottom, int thread) {
        const int64_t length = size.width * size.channels;
        for (int64_t y = top; y < bottom; ++y) {
          row(y, out + y * length, space.scratch(thread));
          if (space.half()) space.kernels.finish(out + y * length, out + y * length, length, {.half = true});
        }
      });
    };
  }

  Step elementwise(const Finish& finish) const {
    return [&space = space, in = in, out = out, finish, size = count(space.graph.shape(node.output))] {
      space.split(size, 4096, size, [&](int64_t begin, int64_t end, int) {
        space.kernels.finish(in + begin, out + begin, end - begin, finish.at(begin));
      });
    };
  }

  static Step copying(const Tensor& source, const Tensor& target) {
    return [=] { copy(source, target); };
  }

  Step operator()(const Conv&) const { fail("a convolution was left out of its group"); }
  Step operator()(const ConvTranspose&) const { fail("a transposed convolution was not rewritten"); }
  Step operator()(const Add& op) const {
    return elementwise({.residual = space.data(node.inputs[1]), .after = op.activation, .half = space.half()});
  }
  Step operator()(const Activate& op) const { return elementwise({.activation = op.activation, .half = space.half()}); }
  Step operator()(const Reshape& op) const {
    return copying(space.tensor(node.inputs[0]).reshaped(op.shape), space.tensor(node.output));
  }
  Step operator()(const Transpose& op) const {
    return copying(space.tensor(node.inputs[0]).permuted(op.axes), space.tensor(node.output));
  }

  Step operator()(const DepthToSpace& op) const {
    const int64_t run = op.block * to().channels;
    return by_rows([=, in = in, from = from()](int64_t y, float* row, float*) {
      const float* source = in + y / op.block * from.width * from.channels + y % op.block * run;
      for (int64_t x = 0; x < from.width; ++x) std::copy_n(source + x * from.channels, run, row + x * run);
    });
  }

  Step operator()(const Concat& op) const {
    std::vector<Step> parts;
    int64_t at = 0;
    for (const ValueId id : node.inputs) {
      const int64_t begin = std::exchange(at, at + space.graph.shape(id)[op.axis]);
      parts.push_back(copying(space.tensor(id), space.tensor(node.output).slice(op.axis, begin, at)));
    }
    return [parts] {
      for (const Step& part : parts) part();
    };
  }

  Step operator()(const Pad& op) const {
    return by_rows([=, in = in, from = from(), to = to()](int64_t y, float* row, float*) {
      std::fill_n(row, to.width * to.channels, 0);
      const int64_t source = y - op.padding.top, length = from.width * from.channels;
      if (source >= 0 && source < from.height)
        std::copy_n(in + source * length, length, row + op.padding.left * to.channels);
    });
  }

  Step operator()(const MaxPool& op) const {
    return by_rows([=, in = in, from = from(), to = to()](int64_t y, float* row, float*) {
      std::fill_n(row, to.width * to.channels, -INFINITY);
      for (int64_t x = 0; x < to.width; ++x, row += to.channels) {
        for (int64_t tap = 0; tap < op.size * op.size; ++tap) {
          const int64_t v = y * op.stride - op.padding.top + tap / op.size,
                        u = x * op.stride - op.padding.left + tap % op.size;
          if (v < 0 || v >= from.height || u < 0 || u >= from.width) continue;
          const float* source = in + (v * from.width + u) * from.channels;
          for (int64_t c = 0; c < to.channels; ++c) row[c] = std::max(row[c], source[c]);
        }
      }
    });
  }

  Step operator()(const Resize& op) const {
    const int64_t channels = from().channels, length = from().width * channels;
    space.reserve_scratch(length);
    std::vector<ResizeTap> columns;
    for (int64_t x = 0; x < op.width; ++x) columns.push_back(resize_tap(x, from().width, op.width));
    return by_rows(
        [=, in = in, height = from().height, blend = space.kernels.blend](int64_t y, float* row, float* between) {
          const ResizeTap v = resize_tap(y, height, op.height);
          blend(in + v.first * length, in + v.second * length, v.weight, between, length);
          for (const ResizeTap& u : columns) {
            blend(between + u.first * channels, between + u.second * channels, u.weight, row, channels);
            row += channels;
          }
        });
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

  /// A head at a time, and within it a few queries at a time, so that the scores never leave the cache.
  Step operator()(const Attention& op) const {
    constexpr int64_t queries = 24;
    const int64_t tokens = to().pixels(), channels = to().channels, depth = channels / op.heads;
    const Matrix key_layout(depth, tokens, space.kernels.lanes), value_layout(tokens, depth, space.kernels.lanes);
    space.reserve_scratch(key_layout.floats() + value_layout.floats() + queries * tokens);
    return [=, &space = space, q = in, k = space.data(node.inputs[1]), v = space.data(node.inputs[2]), out = out] {
      space.pool.for_each(op.heads, [&](int64_t head, int thread) {
        Matrix keys = key_layout, values = value_layout;
        keys.data = space.scratch(thread);
        values.data = keys.data + keys.floats();
        float* scores = values.data + values.floats();
        for (int64_t panel = 0; panel < keys.panels(); ++panel)
          keys.pack(panel, k + head * depth, 1, channels, nullptr);
        for (int64_t panel = 0; panel < values.panels(); ++panel)
          values.pack(panel, v + head * depth, channels, 1, nullptr);
        const Finish finish{.half = space.half()};
        for (int64_t first = 0; first < tokens; first += queries) {
          const int64_t rows = std::min(queries, tokens - first), at = first * channels + head * depth;
          space.kernels.multiply({q + at, channels, rows, keys, 0, tokens, scores, tokens, finish});
          for (int64_t r = 0; r < rows; ++r)
            space.kernels.softmax(scores + r * tokens, 1 / std::sqrt(static_cast<float>(depth)), tokens);
          if (space.half()) space.kernels.finish(scores, scores, rows * tokens, finish);
          space.kernels.multiply({scores, tokens, rows, values, 0, depth, out + at, channels, finish});
        }
      });
    };
  }
};

}  // namespace

Step operator_step(Workspace& space, const Node& node) { return std::visit(StepMaker{space, node}, node.op); }

}  // namespace posescope::cpu
