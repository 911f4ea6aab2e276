// Wide linear layers whose weights and inputs are in int8 or bfloat16.
#include <array>

#include "backends/cpu/convolution.h"

namespace posescope::cpu {
namespace {

using Block = std::array<float, block_inputs>;

float full_scale(const Block& weights) {
  float most = 1e-30F;
  for (const float weight : weights) most = std::max(most, std::abs(weight));
  return most / 127;
}

/// Keeps each half within `longest_weights`, and each pair's two products, with inputs up to 255, within 16 bits.
float narrow_scale(const Block& weights) {
  std::array<float, 2> squares{};
  float pair = 0;
  for (size_t k = 0; k < weights.size(); k += 2) {
    squares[k / 2 % 2] += weights[k] * weights[k] + weights[k + 1] * weights[k + 1];
    pair = std::max(pair, std::abs(weights[k] + weights[k + 1]));
  }
  const float length = std::sqrt(std::max(squares[0], squares[1]));
  return std::max({full_scale(weights), pair / 127, length / (longest_weights - rounding_length)});
}

/// These pack one column's block, at `out`, into a panel that is `width` columns wide.
void pack_bf16(const float* weights, float* out, int64_t width) {
  for (int64_t k = 0; k < block_inputs; ++k)
    reinterpret_cast<BrainFloat*>(out + k / 2 * width)[k % 2] = BrainFloat::from(weights[k]);
}

void pack_int8(Encoding encoding, const Block& weights, float* out, int64_t width) {
  const float scale = encoding == Encoding::int8 ? full_scale(weights) : narrow_scale(weights);
  std::array<int16_t, 2> totals{};
  float squares = 0, products = 0;
  for (int64_t k = 0; k < block_inputs; ++k) {
    const float scaled = weights[k] / scale;
    const auto whole = static_cast<int8_t>(std::isnan(scaled) ? 0 : scaled + std::copysign(0.5F, scaled));
    reinterpret_cast<int8_t*>(out + (first_group_row + k / 4) * width)[k % 4] = whole;
    totals[k / 2 % 2] += whole;
    squares += static_cast<float>(whole * whole);
    products += static_cast<float>(whole) * weights[k];
  }
  out[scale_row * width] = products / std::max(squares, 1.0F);  // fits the rounded weights best; NaN if one was
  out[total_row * width] = static_cast<float>(totals[0] + totals[1]) * out[scale_row * width];
  out[half_totals_row * width] = std::bit_cast<float>(totals);
}

}  // namespace

Step reduced_step(Workspace& space, const Group& group) {
  const Node& node = *group.project;
  const ReducedKernels kernels = space.kernels.reduced.value();
  const Shape& w = space.graph.shape(node.inputs[1]);
  const int64_t columns = w[0], depth = w[3], blocks = depth / block_inputs;
  const bool bf16 = kernels.encoding == Encoding::bfloat16;

  const int64_t width = reduced_panel_vectors * space.kernels.lanes;
  const int64_t block_floats = (bf16 ? bf16_block_rows : int8_block_rows) * width;
  const int64_t panel_floats = width + blocks * block_floats;
  float* packed = space.allocate(divide_up(columns, width) * panel_floats);
  const Tensor weights = space.weights(node.inputs[1]), bias = space.weights(node.inputs[2]);
  std::array<int64_t, block_inputs> places{};
  for (int64_t k = 0; k < block_inputs; ++k) places[k] = int8_place(k, space.kernels.lanes);
  space.split(columns, width, columns, [&](int64_t begin, int64_t end, int) {
    for (int64_t n = begin; n < end; ++n) {
      float* column = packed + n / width * panel_floats + n % width;
      *column = bias.floats()[n];
      for (int64_t b = 0; b < blocks; ++b) {
        const float* source = weights.floats() + n * depth + b * block_inputs;
        float* target = column + width + b * block_floats;
        if (bf16) {
          pack_bf16(source, target, width);
          continue;
        }
        Block placed;
        for (int64_t k = 0; k < block_inputs; ++k) placed[places[k]] = source[k];
        pack_int8(kernels.encoding, placed, target, width);
      }
    }
  });

  // An odd number of cache lines spreads the rows over all of the cache's sets.
  const int64_t stride = 64 * (divide_up(bf16 ? 2 * depth : depth + blocks * int64_t{sizeof(Scaling)}, 64) | 1);
  const int64_t pixels = Dims(space.graph.shape(node.output)).pixels();
  space.reserve_shared((pixels + spare_rows) * stride / int64_t{sizeof(float)});
  return
      [=, &space, in = space.data(node.inputs[0]), out = space.data(group.output()), finish = finish_of(space, group)] {
        auto* rows = reinterpret_cast<uint8_t*>(space.shared());
        space.split(pixels, 8, pixels, [&](int64_t begin, int64_t end, int) {
          for (int64_t row = begin; row < end; ++row) kernels.encode(in + row * depth, rows + row * stride, depth);
        });
        space.split(columns, width, 6 * width, [&](int64_t begin, int64_t end, int) {
          for (int64_t n = begin; n < end; n += width) {
            kernels.multiply({rows, stride, pixels, blocks, packed + n / width * panel_floats, end - n, out + n,
                              columns, finish.at(n)});
          }
        });
      };
}

}  // namespace posescope::cpu
