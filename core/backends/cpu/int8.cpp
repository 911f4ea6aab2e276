// Linear layers with 8-bit weights and inputs. Both have a scale per block of `int8_block` input channels.
#include "backends/cpu/convolution.h"

namespace posescope::cpu {
namespace {

/// Packs one column's block, at `out`, into a panel that is `width` columns wide.
void pack_block(const float* weights, float* out, int64_t width) {
  // One 16-bit sum takes the first two, or the last two, of each group of four. With inputs up to 255, its weights of
  // one sign may add up to 128, after each has been rounded by up to a half.
  constexpr float most = 128.4F - int8_narrow_groups;
  float scale = 1e-30F;
  for (int64_t run = 0; run < int8_block; run += int64_t{4} * int8_narrow_groups) {
    for (const int64_t half : {0, 2}) {
      float total = 0, size = 0;
      for (int64_t i = 0; i < int64_t{2} * int8_narrow_groups; ++i) {
        const float weight = weights[run + half + i / 2 * 4 + i % 2];
        total += weight;
        size += std::abs(weight);
      }
      scale = std::max(scale, (size + std::abs(total)) / 2 / most);
    }
  }
  float sum = 0, squares = 0, products = 0;
  for (int64_t k = 0; k < int8_block; ++k) {
    const float scaled = weights[k] / scale;
    const auto whole = static_cast<int8_t>(std::isnan(scaled) ? 0 : scaled + std::copysign(0.5F, scaled));
    reinterpret_cast<int8_t*>(out + (2 + k / 4) * width)[k % 4] = whole;
    sum += static_cast<float>(whole);
    squares += static_cast<float>(whole * whole);
    products += static_cast<float>(whole) * weights[k];
  }
  out[0] = products / std::max(squares, 1.0F);  // the scale that fits the rounded weights best; NaN if one was
  out[width] = sum * out[0];
}

}  // namespace

Step int8_step(Workspace& space, const Group& group) {
  const Node& node = *group.project;
  const auto& op = std::get<Conv>(node.op);
  const Shape& w = space.graph.shape(node.inputs[1]);
  const int64_t columns = w[0], depth = w[3], blocks = depth / int8_block;
  if (w[1] * w[2] != 1 || op.stride != 1 || op.padding != Padding{} || depth % int8_block != 0 || columns < 256)
    return {};

  const int64_t width = int8_panel_vectors * space.kernels.lanes, block_floats = (2 + int8_block / 4) * width;
  const int64_t panel_floats = width + blocks * block_floats;
  float* packed = space.allocate(divide_up(columns, width) * panel_floats);
  const Tensor weights = space.weights(node.inputs[1]), bias = space.weights(node.inputs[2]);
  space.split(columns, width, columns, [&](int64_t begin, int64_t end, int) {
    for (int64_t n = begin; n < end; ++n) {
      float* column = packed + n / width * panel_floats + n % width;
      *column = bias.floats()[n];
      for (int64_t b = 0; b < blocks; ++b)
        pack_block(weights.floats() + n * depth + b * int8_block, column + width + b * block_floats, width);
    }
  });

  const int64_t pixels = Dims(space.graph.shape(node.output)).pixels();
  space.reserve_shared(pixels * blocks * static_cast<int64_t>(sizeof(QuantizedBlock) / sizeof(float)));
  return
      [=, &space, in = space.data(node.inputs[0]), out = space.data(group.output()), finish = finish_of(space, group)] {
        auto* rows = reinterpret_cast<QuantizedBlock*>(space.shared());
        space.split(pixels, 8, pixels, [&](int64_t begin, int64_t end, int) {
          space.kernels.quantize(in + begin * depth, rows + begin * blocks, (end - begin) * blocks);
        });
        space.split(columns, width, 6 * width, [&](int64_t begin, int64_t end, int) {
          for (int64_t n = begin; n < end; n += width) {
            space.kernels.multiply_int8(
                {rows, pixels, blocks, packed + n / width * panel_floats, end - n, out + n, columns, finish.at(n)});
          }
        });
      };
}

}  // namespace posescope::cpu
