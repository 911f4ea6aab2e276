// This file runs wide linear layers whose weights and inputs are in int8 or bfloat16.
#include <array>

#include "backends/cpu/convolutions/convolution.h"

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

/// Packs one block of a column at `out`, into a panel that is `width` columns wide.
void pack_int8(Encoding encoding, const Block& weights, float* out, int64_t width) {
  const float scale = encoding == Encoding::int8 ? full_scale(weights) : narrow_scale(weights);
  std::array<int16_t, 2> totals{};
  out[scale_row * width] = round_to_bytes(weights, scale, [&](int64_t k, int8_t whole) {
    reinterpret_cast<int8_t*>(out + (first_group_row + k / 4) * width)[k % 4] = whole;
    totals[k / 2 % 2] += whole;
  });
  out[total_row * width] = static_cast<float>(totals[0] + totals[1]) * out[scale_row * width];
  out[half_totals_row * width] = std::bit_cast<float>(totals);
}

/// Holds a layer's packed weights, and the layout of its encoded inputs.
class Layer {
 public:
  Layer(Workspace& space, const Node& node);

  int64_t columns, depth, width;
  int64_t row_bytes;

  /// Encodes inputs `begin` to `end` of one row, which are whole blocks. `in` points at the first of them.
  void encode(const float* in, int64_t begin, int64_t end, uint8_t* row) const {
    if (bf16()) return kernels_.encode(in, end - begin, row + 2 * begin, nullptr);
    kernels_.encode(in, end - begin, row + begin, reinterpret_cast<Scaling*>(row + depth) + begin / block_inputs);
  }

  /// Computes columns `begin` to `end`. `out` points at the first of them.
  void gemm(const uint8_t* rows, int64_t pixels, int64_t begin, int64_t end, float* out, int64_t out_stride,
            const Epilogue& epilogue) const {
    for (int64_t n = begin; n < end; n += width)
      kernels_.gemm({rows, row_bytes, pixels, depth, packed_ + n / width * panel_floats_, end - n, out + n - begin,
                     out_stride, epilogue.at(n - begin)});
  }

 private:
  bool bf16() const { return kernels_.encoding == Encoding::bfloat16; }
  int64_t blocks() const { return bf16() ? 0 : depth / block_inputs; }
  void pack(Workspace& space, const Node& node, float* packed) const;

  ReducedKernels kernels_;
  int64_t panel_floats_;
  float* packed_;
};

Layer::Layer(Workspace& space, const Node& node)
    : columns(space.graph.shape(node.inputs[1])[0]),
      depth(space.graph.shape(node.inputs[1])[3]),
      width(reduced_panel_vectors * space.kernels.vector_width),
      kernels_(space.kernels.reduced.value()) {
  // An odd number of cache lines spreads the rows over all of the cache's sets.
  row_bytes = 64 * (divide_up(bf16() ? 2 * depth : depth + blocks() * int64_t{sizeof(Scaling)}, 64) | 1);
  panel_floats_ = width + (bf16() ? depth / 2 * width : blocks() * int8_block_rows * width);
  packed_ = space.packed(divide_up(columns, width) * panel_floats_, [&](float* memory) { pack(space, node, memory); });
}

void Layer::pack(Workspace& space, const Node& node, float* packed) const {
  const Tensor weights = space.weights(node.inputs[1]), bias = space.weights(node.inputs[2]);
  std::array<int64_t, block_inputs> places{};
  for (int64_t k = 0; k < block_inputs; ++k) places[k] = int8_place(k, space.kernels.vector_width);
  space.split(columns, width, columns, [&](int64_t begin, int64_t end, int) {
    for (int64_t n = begin; n < end; ++n) {
      float* column = packed + n / width * panel_floats_ + n % width;
      *column = bias.floats()[n];
      if (bf16()) pack_bf16(weights.floats() + n * depth, depth, column + width, width);
      for (int64_t b = 0; b < blocks(); ++b) {
        const float* source = weights.floats() + n * depth + b * block_inputs;
        Block placed;
        for (int64_t k = 0; k < block_inputs; ++k) placed[places[k]] = source[k];
        pack_int8(kernels_.encoding, placed, column + width + b * int8_block_rows * width, width);
      }
    }
  });
}

}  // namespace

void pack_bf16(const float* weights, int64_t depth, float* out, int64_t width) {
  for (int64_t k = 0; k < depth; ++k)
    reinterpret_cast<BrainFloat*>(out + k / 2 * width)[k % 2] = BrainFloat::from(weights[k]);
}

Step reduced_step(Workspace& space, const Group& group, bool already_encoded) {
  const Layer last(space, *group.project), first = group.expand != nullptr ? Layer(space, *group.expand) : last;
  const int64_t pixels = Dims(space.graph.shape(group.output())).pixels();
  const int64_t last_at = group.expand != nullptr ? (pixels + spare_rows) * first.row_bytes : 0;
  space.reserve_shared((last_at + (pixels + spare_rows) * last.row_bytes) / int64_t{sizeof(float)});
  if (group.expand != nullptr) space.reserve_scratch(pixels * block_inputs);
  const Epilogue between{.activation = std::get<Conv>(group.nodes().front()->op).activation};

  return [=, &space, in = space.data(group.input()), out = space.data(group.output()),
          epilogue = epilogue_of(space, group)] {
    auto* rows = reinterpret_cast<uint8_t*>(space.shared());
    space.split(already_encoded ? 0 : pixels, 8, pixels, [&](int64_t begin, int64_t end, int) {
      for (int64_t row = begin; row < end; ++row)
        first.encode(in + row * first.depth, 0, first.depth, rows + row * first.row_bytes);
    });
    // The wide result between two layers is encoded a block at a time, and so never leaves the cache as float32.
    space.split(last_at > 0 ? last.depth : 0, block_inputs, block_inputs, [&](int64_t begin, int64_t end, int thread) {
      float* block = space.scratch(thread);
      first.gemm(rows, pixels, begin, end, block, block_inputs, between);
      for (int64_t row = 0; row < pixels; ++row)
        last.encode(block + row * block_inputs, begin, end, rows + last_at + row * last.row_bytes);
    });
    space.split(last.columns, last.width, 2 * last.width, [&](int64_t begin, int64_t end, int) {
      last.gemm(rows + last_at, pixels, begin, end, out + begin, last.columns, epilogue.at(begin));
    });
  };
}

}  // namespace posescope::cpu
