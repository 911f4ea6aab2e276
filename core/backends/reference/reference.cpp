#include "backends/reference/reference.h"

#include <algorithm>

#include "backends/thread_pool.h"

namespace posescope {
namespace {

float dot(const float* a, const float* b, int64_t length) {
  float sum = 0;
#pragma omp simd reduction(+ : sum)
  for (int64_t i = 0; i < length; ++i) sum += a[i] * b[i];
  return sum;
}

void softmax(std::span<float> values) {
  const float most = *std::ranges::max_element(values);
  float total = 0;
  for (float& value : values) total += value = std::exp(value - most);
  for (float& value : values) value /= total;
}

/// Returns the channels of one pixel, or null outside the picture.
float* pixel(const Tensor& picture, int64_t y, int64_t x, int64_t batch = 0) {
  if (y < 0 || y >= picture.shape[1] || x < 0 || x >= picture.shape[2]) return nullptr;
  return picture.floats() + batch * picture.strides[0] + y * picture.strides[1] + x * picture.strides[2];
}

struct Evaluate {
  const std::vector<Tensor>& in;
  const Tensor& out;
  ThreadPool& pool;
  const AfterStep& after_step;

  /// Sets each element to `value(y, x, channel)`.
  template <class Function>
  void fill(const Function& value) const {
    const Dims size(out.shape);
    for (int64_t top = 0; top < size.height; top += pool.threads()) {
      pool.for_each(std::min<int64_t>(pool.threads(), size.height - top), [&](int64_t row, int) {
        for (int64_t c = 0; c < size.channels; ++c) {
          for (int64_t x = 0; x < size.width; ++x) pixel(out, top + row, x)[c] = value(top + row, x, c);
        }
      });
      if (after_step) after_step({.finished = false});
    }
  }

  /// Sums `term(source pixel, ky, kx)` over the taps of a transposed convolution that land on (y, x).
  template <class Function>
  float gather(int64_t y, int64_t x, int64_t size, int64_t stride, int64_t padding, const Function& term) const {
    float sum = 0;
    for (int64_t ky = 0; ky < size; ++ky) {
      for (int64_t kx = 0; kx < size; ++kx) {
        const int64_t v = y + padding - ky, u = x + padding - kx;
        if (v % stride != 0 || u % stride != 0) continue;
        if (const float* source = pixel(in[0], v / stride, u / stride)) sum += term(source, ky, kx);
      }
    }
    return sum;
  }

  void operator()(const Conv& op) const {
    const Tensor& w = in[1];
    fill([&](int64_t y, int64_t x, int64_t c) {
      float sum = in[2].floats()[c];
      for (int64_t ky = 0; ky < w.shape[1]; ++ky) {
        for (int64_t kx = 0; kx < w.shape[2]; ++kx) {
          const float* source = pixel(in[0], y * op.stride + ky - op.padding.top, x * op.stride + kx - op.padding.left);
          if (source == nullptr) continue;
          sum += op.depthwise ? source[c] * pixel(w, ky, kx)[c] : dot(source, pixel(w, ky, kx, c), w.shape[3]);
        }
      }
      return activate(op.activation, sum);
    });
  }

  void operator()(const ConvTranspose& op) const {
    const Tensor& w = in[1];
    fill([&](int64_t y, int64_t x, int64_t c) {
      const auto term = [&](const float* source, int64_t ky, int64_t kx) {
        return dot(source, pixel(w, ky, kx, c), w.shape[3]);
      };
      return in[2].floats()[c] + gather(y, x, w.shape[1], op.stride, op.padding, term);
    });
  }

  void operator()(const OverlapAdd& op) const {
    fill([&](int64_t y, int64_t x, int64_t c) {
      const auto term = [&](const float* patch, int64_t ky, int64_t kx) {
        return patch[(ky * op.size + kx) * out.shape[3] + c];
      };
      return in[1].floats()[c] + gather(y, x, op.size, op.stride, op.padding, term);
    });
  }

  void operator()(const Add& op) const {
    for (int64_t i = out.size(); i-- > 0;)
      out.floats()[i] = activate(op.activation, in[0].floats()[i] + in[1].floats()[i]);
  }

  void operator()(const Combine& op) const {
    const Tensor a = in[0].repeated(out.shape).clone(), b = in[1].repeated(out.shape).clone();
    with_function(op.kind, [&](auto function) {
      std::transform(a.floats(), a.floats() + a.size(), b.floats(), out.floats(), function);
    });
  }

  void operator()(const Activate& op) const {
    for (int64_t i = out.size(); i-- > 0;) out.floats()[i] = activate(op.activation, in[0].floats()[i]);
  }

  void operator()(const Quantize& op) const {
    std::transform(in[0].floats(), in[0].floats() + out.size(), out.floats(), op);
  }

  void operator()(const Prelu&) const {
    fill([&](int64_t y, int64_t x, int64_t c) {
      const float value = pixel(in[0], y, x)[c];
      return value < 0 ? value * in[1].floats()[c] : value;
    });
  }

  void operator()(const Pad& op) const {
    fill([&](int64_t y, int64_t x, int64_t c) {
      const float* source = pixel(in[0], y - op.padding.top, x - op.padding.left);
      return source != nullptr ? source[c] : 0;
    });
  }

  void operator()(const MaxPool& op) const {
    fill([&](int64_t y, int64_t x, int64_t c) {
      float most = -INFINITY;
      for (int64_t ky = 0; ky < op.size; ++ky) {
        for (int64_t kx = 0; kx < op.size; ++kx) {
          const float* source = pixel(in[0], y * op.stride + ky - op.padding.top, x * op.stride + kx - op.padding.left);
          if (source != nullptr) most = std::max(most, source[c]);
        }
      }
      return most;
    });
  }

  void operator()(const Resize& op) const {
    fill([&](int64_t y, int64_t x, int64_t c) {
      const ResizeTap v = resize_tap(y, in[0].shape[1], op.height, op.mode),
                      u = resize_tap(x, in[0].shape[2], op.width, op.mode);
      const auto along = [&](int64_t row) {
        return (1 - u.weight) * pixel(in[0], row, u.first)[c] + u.weight * pixel(in[0], row, u.second)[c];
      };
      return (1 - v.weight) * along(v.first) + v.weight * along(v.second);
    });
  }

  void operator()(const DepthToSpace& op) const {
    fill([&](int64_t y, int64_t x, int64_t c) {
      return pixel(in[0], y / op.block, x / op.block)[(y % op.block * op.block + x % op.block) * out.shape[3] + c];
    });
  }

  void operator()(const Reshape& op) const { copy(in[0].reshaped(op.shape), out); }

  void operator()(const Concat& op) const {
    int64_t at = 0;
    for (const Tensor& part : in) {
      copy(part, out.slice(op.axis, at, at + part.shape[op.axis]));
      at += part.shape[op.axis];
    }
  }

  void operator()(const Gather& op) const {
    Shape shape = out.shape;
    shape[op.axis] = 0;
    for (const Tensor& part : in) shape[op.axis] += part.shape[op.axis];
    const Tensor joined = Tensor::zeros(DType::f32, shape);
    Evaluate{in, joined, pool, AfterStep()}(Concat{op.axis});
    for (int64_t i = 0; i < std::ssize(op.places); ++i)
      copy(joined.slice(op.axis, op.places[i], op.places[i] + 1), out.slice(op.axis, i, i + 1));
  }

  void operator()(const Reduce& op) const {
    const AxisSplit x(in[0].shape, op.axis);
    for (int64_t i = 0; i < x.outer * x.inner; ++i) {
      double sum = 0, squares = 0, most = -INFINITY;
      for (int64_t k = 0; k < x.length; ++k) {
        const double value = in[0].floats()[(i / x.inner * x.length + k) * x.inner + i % x.inner];
        sum += value;
        squares += value * value;
        if (value > most || std::isnan(value)) most = value;
      }
      double reduced = sum;
      if (op.kind == Reduce::Kind::mean) reduced = sum / static_cast<double>(x.length);
      if (op.kind == Reduce::Kind::maximum) reduced = most;
      if (op.kind == Reduce::Kind::length) reduced = std::sqrt(squares);
      out.floats()[i] = static_cast<float>(reduced);
    }
  }

  void operator()(const MatMul&) const {
    const int64_t rows = out.shape[out.shape.size() - 2], depth = in[0].shape.back(), columns = out.shape.back();
    pool.for_each(out.size() / columns, [&](int64_t row, int) {
      const float* second = in[1].floats() + row / rows * depth * columns;
      for (int64_t k = 0; k < depth; ++k) {
        for (int64_t n = 0; n < columns; ++n)
          out.floats()[row * columns + n] += in[0].floats()[row * depth + k] * second[k * columns + n];
      }
    });
  }

  void operator()(const Softmax&) const {
    copy(in[0], out);
    const auto length = static_cast<size_t>(out.shape.back());
    for (float *row = out.floats(), *end = row + out.size(); row < end; row += length) softmax({row, length});
  }

  void operator()(const Transpose& op) const { copy(in[0].permuted(op.axes), out); }

  void operator()(const LayerNorm& op) const {
    const Dims size(out.shape);
    for (int64_t p = 0; p < size.pixels(); ++p) {
      const float* x = in[0].floats() + p * size.channels;
      double mean = 0, variance = 0;
      for (int64_t c = 0; c < size.channels; ++c) mean += x[c] / static_cast<double>(size.channels);
      for (int64_t c = 0; c < size.channels; ++c)
        variance += (x[c] - mean) * (x[c] - mean) / static_cast<double>(size.channels);
      for (int64_t c = 0; c < size.channels; ++c) {
        const auto normal = static_cast<float>((x[c] - mean) / std::sqrt(variance + op.epsilon));
        out.floats()[p * size.channels + c] = normal * in[1].floats()[c] + in[2].floats()[c];
      }
    }
  }

  void operator()(const Attention& op) const {
    const Dims size(out.shape);
    const int64_t tokens = size.pixels(), depth = size.channels / op.heads;
    pool.for_each(op.heads * tokens, [&](int64_t task, int) {
      const auto row = [&](const Tensor& tensor, int64_t token) {
        return tensor.floats() + token * size.channels + task / tokens * depth;
      };
      const int64_t query = task % tokens;
      std::vector<float> weights(tokens);
      for (int64_t t = 0; t < tokens; ++t)
        weights[t] = dot(row(in[0], query), row(in[1], t), depth) / std::sqrt(static_cast<float>(depth));
      softmax(weights);
      for (int64_t t = 0; t < tokens; ++t) {
        for (int64_t c = 0; c < depth; ++c) row(out, query)[c] += weights[t] * row(in[2], t)[c];
      }
    });
  }
};

class ReferenceProgram final : public Program {
 public:
  /// It yields the device many times a frame, and a worker that spun on would take a core from the next lane.
  ReferenceProgram(const Graph& graph, int threads)
      : Program(graph), graph_(graph), pool_(threads, std::chrono::microseconds(30)) {}

 private:
  void execute(std::span<const Tensor> inputs, std::span<const Tensor> outputs, const AfterStep& after_step) override {
    std::vector<Tensor> values;
    for (const Value& value : graph_.values) values.push_back(value.constant);
    for (size_t i = 0; i < inputs.size(); ++i) values[graph_.inputs[i]] = inputs[i];
    std::vector<int> uses_left = Uses(graph_).count;
    for (const Node& node : graph_.nodes) {
      std::vector<Tensor> operands;
      for (const ValueId id : node.inputs) {
        operands.push_back(values[id].as(DType::f32));
        if (--uses_left[id] == 0) values[id] = {};
      }
      values[node.output] = Tensor::zeros(DType::f32, graph_.shape(node.output));
      std::visit(Evaluate{operands, values[node.output], pool_, after_step}, node.op);
      if (after_step) after_step({graph_.values[node.output].name, std::string(name_of(node.op)), graph_.flops(node)});
    }
    for (size_t i = 0; i < outputs.size(); ++i) copy(values[graph_.outputs[i]], outputs[i]);
  }

  Graph graph_;
  ThreadPool pool_;
};

}  // namespace

Backend reference_backend() {
  return {.name = "reference",
          .title = "Reference",
          .summary = "Plain loops that define each operator",
          .by_name_only = true,
          .details = [](bool) { return "plain loops"; },
          .compile =
              [](const Graph& graph, const CompileOptions& options) {
                return std::make_unique<ReferenceProgram>(graph, usable_threads(options.threads));
              },
          .exposable = node_outputs};
}

}  // namespace posescope
