#include "backends/cpu/convolution.h"

#include <cstring>

namespace posescope::cpu {
namespace {

Dims window_of(const Shape& weights) { return Dims({1, weights[1], weights[2], weights[3]}); }

}  // namespace

Convolution::Convolution(Workspace& space, const Node& node)
    : op_(std::get<Conv>(node.op)),
      in_(space.graph.shape(node.inputs[0])),
      out_(space.graph.shape(node.output)),
      window_(window_of(space.graph.shape(node.inputs[1]))),
      pointwise_(is_pointwise(space.graph, node)) {
  matrix = Matrix(window_.pixels() * in_.channels, out_.channels, space.kernels.lanes);
  matrix.data = space.allocate(matrix.floats());
  const Tensor weights = space.weights(node.inputs[1]), bias = space.weights(node.inputs[2]);
  space.pool.for_each(matrix.panels(), [&](int64_t panel, int) {
    matrix.pack(panel, weights.floats(), 1, matrix.depth, bias.floats());
  });
}

void Convolution::gather(const float* in, int64_t first, int64_t pixels, float* rows) const {
  const int64_t run = window_.width * in_.channels, row_floats = in_.width * in_.channels;
  constexpr int64_t short_run = 12;  // a fixed length compiles to a few moves; the next run covers what spills over
  int64_t y = first / out_.width, x = first % out_.width;
  for (int64_t left = pixels; left > 0; --left) {
    const int64_t start = (x * op_.stride - op_.padding.left) * in_.channels;
    const int64_t begin = std::clamp<int64_t>(-start, 0, run), end = std::clamp(row_floats - start, begin, run);
    for (int64_t ky = 0; ky < window_.height; ++ky, rows += run) {
      const int64_t source = y * op_.stride - op_.padding.top + ky;
      const bool inside = source >= 0 && source < in_.height, whole = inside && end - begin == run;
      if (whole && run <= short_run && left > short_run) {
        std::memcpy(rows, in + source * row_floats + start, short_run * sizeof(float));
        continue;
      }
      if (!whole) std::fill_n(rows, run, 0);
      if (inside && end > begin) std::copy_n(in + (source * row_floats + start + begin), end - begin, rows + begin);
    }
    if (++x == out_.width) {
      x = 0;
      ++y;
    }
  }
}

const float* Convolution::rows(const float* in, int64_t first, int64_t pixels, float* scratch) const {
  if (pointwise()) return in + first * matrix.depth;
  gather(in, first, pixels, scratch);
  return scratch;
}

Finish finish_of(Workspace& space, const Group& group) {
  Finish finish{.activation = std::get<Conv>(group.project->op).activation, .half = space.half()};
  if (group.add != nullptr) {
    finish.residual = space.data(group.residual);
    finish.after = std::get<Add>(group.add->op).activation;
  }
  return finish;
}

Step convolution_step(Workspace& space, const Group& group) {
  const Convolution conv(space, *group.project);
  const Finish finish = finish_of(space, group);
  const float* in = space.data(group.project->inputs[0]);
  float* out = space.data(group.output());
  const int64_t pixels = Dims(space.graph.shape(group.output())).pixels(), depth = conv.matrix.depth,
                columns = conv.matrix.columns;

  // Threads split whichever is larger, the rows or the weights, and each reads all of the other.
  if (pixels >= columns) {
    constexpr int64_t rows_at_once = 96;
    space.reserve_scratch(conv.scratch_floats(rows_at_once));
    return [=, &space] {
      space.split(pixels, 8, rows_at_once, [&](int64_t begin, int64_t end, int thread) {
        const float* rows = conv.rows(in, begin, end - begin, space.scratch(thread));
        space.kernels.multiply({rows, depth, end - begin, conv.matrix, 0, columns, out + begin * columns, columns,
                                finish.at(begin * columns)});
      });
    };
  }
  space.reserve_shared(conv.scratch_floats(pixels));
  return [=, &space] {
    if (!conv.pointwise()) {
      space.split(pixels, 16, pixels, [&](int64_t begin, int64_t end, int) {
        conv.gather(in, begin, end - begin, space.shared() + begin * depth);
      });
    }
    space.split(columns, conv.matrix.panel, 8 * conv.matrix.panel, [&](int64_t begin, int64_t end, int) {
      space.kernels.multiply({conv.pointwise() ? in : space.shared(), depth, pixels, conv.matrix, begin, end,
                              out + begin, columns, finish.at(begin)});
    });
  };
}

}  // namespace posescope::cpu
