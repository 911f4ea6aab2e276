#include "backends/cpu/convolutions/convolution.h"

namespace posescope::cpu {

Im2colShape windows_of(const Graph& graph, const Node& node) {
  const auto& op = std::get<Conv>(node.op);
  const Shape& w = graph.shape(node.inputs[1]);
  return {Dims(graph.shape(node.inputs[0])), w[1], w[2], op.stride, op.padding, Dims(graph.shape(node.output)).width};
}

Convolution::Convolution(Workspace& space, const Node& node, const Node* join)
    : reads_in_place(join == nullptr && is_pointwise(space.graph, node)),
      windows(windows_of(space.graph, node)),
      matrix(windows.height * windows.width * windows.in.channels, space.graph.shape(node.output)[3],
             space.kernels.vector_width),
      kernels_(&space.kernels),
      joined_(picks_of_join(space, join)) {
  matrix.data = space.allocate(matrix.floats());
  const Tensor weights = space.weights(node.inputs[1]), bias = space.weights(node.inputs[2]);
  space.pool.for_each(matrix.panels(), [&](int64_t panel, int) {
    matrix.pack(panel, weights.floats(), 1, matrix.depth, bias.floats());
  });
}

void Convolution::gather(const float* in, int64_t first, int64_t pixels, float* rows) const {
  if (joined_.empty()) return kernels_->im2col(windows, in, first, pixels, rows);
  kernels_->pick_rows(joined_, first, first + pixels, rows, matrix.depth);
}

void Convolution::compute(const float* in, const Part& part, float* out, int64_t out_stride, const Epilogue& epilogue,
                          float* scratch) const {
  const int64_t at_once = reads_in_place ? 96 : gathered_at_once();
  for (int64_t done = 0; done < part.pixels; done += at_once) {
    const int64_t first = part.first + done, pixels = std::min(at_once, part.pixels - done);
    if (!reads_in_place) gather(in, first, pixels, scratch);
    kernels_->gemm({reads_in_place ? in + first * matrix.depth : scratch, matrix.depth, pixels, matrix, part.begin,
                    part.end, out + done * out_stride, out_stride, epilogue.at(done * out_stride)});
  }
}

Epilogue epilogue_of(Workspace& space, const Group& group) {
  Epilogue epilogue{.half = space.half()};
  if (group.project != nullptr) epilogue.activation = std::get<Conv>(group.project->op).activation;
  if (group.add != nullptr) {
    epilogue.residual = space.data(group.residual);
    epilogue.after = std::get<Add>(group.add->op).activation;
  }
  return epilogue;
}

Step convolution_step(Workspace& space, const Group& group) {
  const Convolution conv(space, *group.project, group.join);
  const Epilogue epilogue = epilogue_of(space, group);
  const float* in = space.data(group.input());
  float* out = space.data(group.output());
  const int64_t pixels = Dims(space.graph.shape(group.output())).pixels(), depth = conv.matrix.depth,
                columns = conv.matrix.columns;

  // Threads that split the pixels each read all the weights. Those that split the weights trade pixels between caches.
  if (pixels >= columns || pixels * (conv.windows.in.channels + columns) >= depth * columns) {
    space.reserve_scratch(conv.scratch_floats());
    return [=, &space] {
      space.split(pixels, 8, 192, [&](int64_t begin, int64_t end, int thread) {
        conv.compute(in, {begin, end - begin, 0, columns}, out + begin * columns, columns, epilogue.at(begin * columns),
                     space.scratch(thread));
      });
    };
  }
  if (!conv.reads_in_place) space.reserve_shared(pixels * depth);
  return [=, &space] {
    if (!conv.reads_in_place) {
      space.split(pixels, 8, pixels, [&](int64_t begin, int64_t end, int) {
        conv.gather(in, begin, end - begin, space.shared() + begin * depth);
      });
    }
    // Tasks go panel after panel. One may end within a panel, or three panels would keep one of two threads waiting.
    const int64_t panel = conv.matrix.panel, height = round_up(pixels, 8);
    space.split(conv.matrix.panels() * height, 8, 2 * height, [&](int64_t begin, int64_t end, int) {
      for (int64_t index = begin / height; index * height < end; ++index) {
        const int64_t top = std::max<int64_t>(begin - index * height, 0),
                      bottom = std::min(end - index * height, pixels);
        const int64_t left = index * panel, at = top * columns + left;
        space.kernels.gemm({(conv.reads_in_place ? in : space.shared()) + top * depth, depth, bottom - top, conv.matrix,
                            left, std::min(left + panel, columns), out + at, columns, epilogue.at(at)});
      }
    });
  };
}

}  // namespace posescope::cpu
