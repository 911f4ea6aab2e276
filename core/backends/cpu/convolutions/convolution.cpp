#include "backends/cpu/convolutions/convolution.h"

namespace posescope::cpu {
namespace {

std::vector<Run> runs_of_join(Workspace& space, const Node& join) {
  std::vector<Run> runs;
  for (const ValueId id : join.inputs) {
    const int64_t channels = space.graph.shape(id)[3];
    runs.push_back({space.data(id), channels, channels});
  }
  return runs;
}

/// The window of output pixel (x, y) is row y × the input's width + x of these.
std::vector<Run> runs_of_windows(const float* in, const Im2colShape& windows) {
  const int64_t channels = windows.in.channels;
  std::vector<Run> runs;
  for (int64_t line = 0; line < windows.height; ++line) {
    const int64_t pixel = (line - windows.padding.top) * windows.in.width - windows.padding.left;
    runs.push_back({in + pixel * channels, windows.stride * channels, windows.width * channels});
  }
  return runs;
}

}  // namespace

Im2colShape windows_of(const Graph& graph, const Node& node) {
  const auto& op = std::get<Conv>(node.op);
  const Shape& w = graph.shape(node.inputs[1]);
  return {Dims(graph.shape(node.inputs[0])), w[1], w[2], op.stride, op.padding, Dims(graph.shape(node.output)).width};
}

Convolution::Convolution(Workspace& space, const Node& node, const Node* join)
    : is_pointwise(cpu::is_pointwise(space.graph, node)),
      windows(windows_of(space.graph, node)),
      matrix(windows.height * windows.width * windows.in.channels, space.graph.shape(node.output)[3],
             space.kernels.vector_width),
      runs(join != nullptr ? runs_of_join(space, *join) : runs_of_windows(space.data(node.inputs[0]), windows)),
      kernels_(&space.kernels),
      in_(space.data(node.inputs[0])) {
  matrix.data = space.packed(matrix.floats(), [&](float* memory) {
    matrix.data = memory;
    const Tensor weights = space.weights(node.inputs[1]), bias = space.weights(node.inputs[2]);
    space.pool.for_each(matrix.panels(), [&](int64_t panel, int) {
      matrix.pack(panel, weights.floats(), 1, matrix.depth, bias.floats());
    });
  });
}

void Convolution::gather(int64_t first, int64_t pixels, float* rows) const {
  kernels_->im2col(windows, in_, first, pixels, rows);
}

int64_t Convolution::clear_of_padding(int64_t first) const {
  const int64_t top = first / windows.out_width * windows.stride - windows.padding.top,
                left = first % windows.out_width * windows.stride - windows.padding.left;
  const int64_t room = windows.in.width - windows.width - left;
  if (top < 0 || top + windows.height > windows.in.height || left < 0 || room < 0) return 0;
  return room / windows.stride + 1;
}

void Convolution::compute(const Part& part, float* out, int64_t out_stride, const Epilogue& epilogue,
                          float* scratch) const {
  // Long lines are read where they lie. Only a tile at each end is gathered, for its padding.
  constexpr int64_t most_pixels = 96, tile = 8, long_line = 5 * tile;
  const bool has_long_lines = windows.out_width >= long_line;
  for (int64_t done = 0; done < part.pixels;) {
    const auto multiply = [&](std::span<const Run> rows, int64_t first_row, int64_t pixels) {
      kernels_->gemm({rows, first_row, pixels, matrix, part.begin, part.end, out + done * out_stride, out_stride,
                      epilogue.at(done * out_stride)});
      done += pixels;
    };
    const int64_t first = part.first + done, wanted = std::min(most_pixels, part.pixels - done);
    if (is_pointwise) {
      multiply(runs, first, wanted);
    } else if (const int64_t clear = std::min(wanted, clear_of_padding(first)); has_long_lines && clear >= tile) {
      multiply(runs, first / windows.out_width * windows.in.width + first % windows.out_width, clear / tile * tile);
    } else {
      const int64_t pixels = std::min(wanted, has_long_lines ? tile : gathered_at_once());
      gather(first, pixels, scratch);
      multiply(one_run(scratch, matrix.depth, matrix.depth), 0, pixels);
    }
  }
}

Epilogue epilogue_of(Workspace& space, const Group& group) {
  Epilogue epilogue{.half = space.half()};
  if (group.project != nullptr) epilogue.activation = std::get<Conv>(group.project->op).activation;
  if (!group.rounding.empty()) {
    const auto op = [&](size_t place) { return std::get<Quantize>(group.rounding[place]->op); };
    epilogue.rounding = space.keep(group.rounding.size() == 1 ? Rounding{op(0)} : Rounding{op(0), op(2), op(4)});
  }
  if (group.add != nullptr) {
    epilogue.residual = space.data(group.residual);
    epilogue.after = std::get<Add>(group.add->op).activation;
  }
  return epilogue;
}

Step convolution_step(Workspace& space, const Group& group) {
  const Convolution conv(space, *group.project, group.join);
  const Epilogue epilogue = epilogue_of(space, group);
  float* out = space.data(group.output());
  const int64_t pixels = Dims(space.graph.shape(group.output())).pixels(), depth = conv.matrix.depth,
                columns = conv.matrix.columns;

  // Threads that split the pixels each read all the weights. Those that split the weights trade pixels between caches.
  if (pixels >= columns || pixels * (conv.windows.in.channels + columns) >= depth * columns) {
    space.reserve_scratch(conv.scratch_floats());
    return [=, &space] {
      space.split(pixels, 8, 192, [&](int64_t begin, int64_t end, int thread) {
        conv.compute({begin, end - begin, 0, columns}, out + begin * columns, columns, epilogue.at(begin * columns),
                     space.scratch(thread));
      });
    };
  }
  if (!conv.is_pointwise) space.reserve_shared(pixels * depth);
  return [=, &space] {
    const std::array gathered = one_run(space.shared(), depth, depth);
    const auto rows = conv.is_pointwise ? std::span(conv.runs) : gathered;
    if (!conv.is_pointwise) {
      space.split(pixels, 8, pixels, [&](int64_t begin, int64_t end, int) {
        conv.gather(begin, end - begin, space.shared() + begin * depth);
      });
    }
    // Tasks go panel after panel. One may end within a panel, or three panels would keep one of two threads waiting.
    const int64_t panel = conv.matrix.panel, height = round_up(pixels, 8);
    space.split(conv.matrix.panels() * height, 8, 2 * height, [&](int64_t begin, int64_t end, int) {
      for (int64_t index = begin / height; index * height < end; ++index) {
        const int64_t top = std::max<int64_t>(begin - index * height, 0),
                      bottom = std::min(end - index * height, pixels);
        const int64_t left = index * panel, at = top * columns + left;
        space.kernels.gemm({rows, top, bottom - top, conv.matrix, left, std::min(left + panel, columns), out + at,
                            columns, epilogue.at(at)});
      }
    });
  };
}

}  // namespace posescope::cpu
