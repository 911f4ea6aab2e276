// This file runs dense 3×3 convolutions as winograd.h describes.
#include <array>

#include "backends/cpu/convolutions/convolution.h"

namespace posescope::cpu {
namespace {

using winograd::patch, winograd::positions, winograd::tile;

int64_t tiles_of(const Dims& size) { return divide_up(size.height, tile) * divide_up(size.width, tile); }

/// Returns what each of three weights counts at a point. It includes the divisor of the interpolation.
constexpr std::array<float, 3> weight_factors(int64_t point) {
  constexpr double near = winograd::near, far = winograd::far;
  if (point == 0) return {static_cast<float>(1 / (near * near * far * far)), 0, 0};
  if (point == patch - 1) return {0, 0, 1};
  const double x = (point <= 2 ? near : far) * (point % 2 == 1 ? 1 : -1), other = point <= 2 ? far : near;
  const double share = 1 / (2 * x * x * (x * x - other * other));
  return {static_cast<float>(share), static_cast<float>(share * x), static_cast<float>(share * x * x)};
}

/// Packs a matrix of this layout for each position, one after another.
void transform_weights(Workspace& space, const Tensor& weights, const PackedMatrix& layout, float* packed) {
  const int64_t columns = layout.columns, depth = layout.depth;
  std::vector<float> sums(space.pool.threads() * columns * depth);
  space.pool.for_each(positions, [&](int64_t position, int thread) {
    const std::array<float, 3> across = weight_factors(position / patch), down = weight_factors(position % patch);
    float* sum = sums.data() + thread * columns * depth;
    std::fill_n(sum, columns * depth, 0);
    for (int64_t n = 0; n < columns; ++n) {
      for (int64_t tap = 0; tap < 9; ++tap) {
        const float factor = down[tap / 3] * across[tap % 3];
        const float* source = weights.floats() + (n * 9 + tap) * depth;
        for (int64_t k = 0; k < depth; ++k) sum[n * depth + k] += factor * source[k];
      }
    }
    PackedMatrix matrix = layout;
    matrix.data = packed + position * matrix.floats();
    for (int64_t panel = 0; panel < matrix.panels(); ++panel) matrix.pack(panel, sum, 1, depth, nullptr);
  });
}

/// Returns a matrix for each position.
std::vector<PackedMatrix> transformed_weights(Workspace& space, const Node& node) {
  const Shape& w = space.graph.shape(node.inputs[1]);
  const PackedMatrix layout(w[3], w[0], space.kernels.vector_width);
  float* packed = space.packed(positions * layout.floats(), [&](float* memory) {
    transform_weights(space, space.weights(node.inputs[1]), layout, memory);
  });
  std::vector<PackedMatrix> matrices(positions, layout);
  for (int64_t position = 0; position < positions; ++position)
    matrices[position].data = packed + position * layout.floats();
  return matrices;
}

}  // namespace

bool suits_winograd(const Workspace& space, const Group& group) {
  if (group.project == nullptr || group.depthwise != nullptr || space.half()) return false;
  const Shape& w = space.graph.shape(group.project->inputs[1]);
  const Dims size(space.graph.shape(group.output()));
  // The weights grow fourfold, which only enough tiles pay for.
  return w[1] == 3 && w[2] == 3 && std::get<Conv>(group.project->op).stride == 1 &&
         has_many_channels(space.graph, *group.project) && size.pixels() >= 12 * tile * tile &&
         2 * size.pixels() >= tiles_of(size) * tile * tile;
}

Step winograd_step(Workspace& space, const Group& group) {
  const Node& node = *group.project;
  const Im2colShape windows = windows_of(space.graph, node);
  const Dims size(space.graph.shape(group.output()));
  const int64_t tile_stride = round_up(std::max(windows.in.channels, size.channels), space.kernels.vector_width);
  const int64_t at_once = 24;
  // An odd number of cache lines spreads the positions over all of the cache's sets.
  const int64_t position_stride = 16 * (divide_up(at_once * tile_stride, 16) | 1);
  space.reserve_scratch((positions + 1) * position_stride);

  return [=, &space, matrices = transformed_weights(space, node), in = space.data(node.inputs[0]),
          bias = space.data(node.inputs[2]), out = space.data(group.output()), epilogue = epilogue_of(space, group)] {
    space.split(tiles_of(size), 4, at_once, [&](int64_t begin, int64_t end, int thread) {
      // Each product takes the place of the inputs before its own, so a batch needs only half as much of the cache.
      const winograd::Batch products{begin, end - begin, space.scratch(thread), position_stride, tile_stride};
      winograd::Batch inputs = products;
      inputs.data += position_stride;
      space.kernels.winograd_inputs(windows, in, inputs);
      for (int64_t i = 0; i < positions; ++i) {
        space.kernels.gemm({one_run(inputs.data + i * position_stride, tile_stride, windows.in.channels), 0,
                            end - begin, matrices[i], 0, round_up(size.channels, space.kernels.vector_width),
                            products.data + i * position_stride, tile_stride, Epilogue{}});
      }
      space.kernels.winograd_outputs(products, bias, size, out, epilogue);
    });
  };
}

}  // namespace posescope::cpu
