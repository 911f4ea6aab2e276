// Attention runs a head at a time, and within it a few queries at a time, so that the scores never leave the cache.
#include <cstring>

#include "backends/cpu/workspace.h"

namespace posescope::cpu {
namespace {

struct Heads {
  int64_t count, tokens, channels, depth;
  float scale;

  Heads(const Graph& graph, const Node& node)
      : count(std::get<Attention>(node.op).heads),
        tokens(Dims(graph.shape(node.output)).pixels()),
        channels(Dims(graph.shape(node.output)).channels),
        depth(channels / count),
        scale(1 / std::sqrt(static_cast<float>(depth))) {}
};

/// Holds the parts of the queries, keys, values and result that belong to one head.
struct Head {
  const float *q, *k, *v;
  float* out;
};

template <class Attend>
Step for_each_head(Workspace& space, const Node& node, Attend attend) {
  const Head all{space.data(node.inputs[0]), space.data(node.inputs[1]), space.data(node.inputs[2]),
                 space.data(node.output)};
  return [=, &space, size = Heads(space.graph, node)] {
    space.pool.for_each(size.count, [&](int64_t index, int thread) {
      const int64_t at = index * size.depth;
      attend(Head{all.q + at, all.k + at, all.v + at, all.out + at}, space.scratch(thread));
    });
  };
}

Step float32_attention(Workspace& space, const Node& node) {
  constexpr int64_t queries = 24;
  const Heads size(space.graph, node);
  const PackedMatrix key_layout(size.depth, size.tokens, space.kernels.vector_width),
      value_layout(size.tokens, size.depth, space.kernels.vector_width);
  space.reserve_scratch(key_layout.floats() + value_layout.floats() + queries * size.tokens);
  return for_each_head(
      space, node,
      [=, &kernels = space.kernels, epilogue = Epilogue{.half = space.half()}](const Head& head, float* scratch) {
        const auto [count, tokens, channels, depth, scale] = size;
        PackedMatrix keys = key_layout, values = value_layout;
        keys.data = scratch;
        values.data = keys.data + keys.floats();
        float* scores = values.data + values.floats();
        for (int64_t panel = 0; panel < keys.panels(); ++panel) keys.pack(panel, head.k, 1, channels, nullptr);
        for (int64_t panel = 0; panel < values.panels(); ++panel) values.pack(panel, head.v, channels, 1, nullptr);
        for (int64_t first = 0; first < tokens; first += queries) {
          const int64_t rows = std::min(queries, tokens - first);
          kernels.gemm({one_run(head.q, channels, depth), first, rows, keys, 0, tokens, scores, tokens, epilogue});
          for (int64_t r = 0; r < rows; ++r) kernels.softmax(scores + r * tokens, scale, tokens);
          if (epilogue.half) kernels.epilogue(scores, scores, rows * tokens, epilogue);
          kernels.gemm({one_run(scores, tokens, tokens), 0, rows, values, 0, depth, head.out + first * channels,
                        channels, epilogue});
        }
      });
}

/// `Pairs` is a [depth × columns] matrix in the bfloat16 panels of reduced.h, with no bias.
struct Pairs {
  static constexpr int64_t width = bf16_inputs;
  int64_t depth, columns;
  float* data = nullptr;

  int64_t floats() const { return (depth / 2 + 1) * columns; }
  float* panel(int64_t column) const { return data + column / width * width * (depth / 2 + 1); }

  /// Returns the place of rows `k` and `k + 1` of a column.
  float* at(int64_t k, int64_t column) const { return panel(column) + (k / 2 + 1) * width + column % width; }

  /// Encodes `rows` rows of `in` into `encoded`, and multiplies them by the matrix.
  void gemm(const ReducedKernels& kernels, const float* in, int64_t in_stride, int64_t rows, uint8_t* encoded,
            float* out, int64_t out_stride) const {
    for (int64_t r = 0; r < rows; ++r) kernels.encode(in + r * in_stride, depth, encoded + 2 * r * depth, nullptr);
    for (int64_t n = 0; n < columns; n += width) {
      std::fill_n(panel(n), width, 0);
      kernels.gemm({encoded, 2 * depth, rows, depth, panel(n), columns - n, out + n, out_stride, {}});
    }
  }
};

/// Each token's row of `in` becomes a column. `encoded` has room for one row.
void pack_keys(const ReducedKernels& kernels, const float* in, int64_t stride, uint8_t* encoded, const Pairs& keys) {
  for (int64_t token = 0; token < keys.columns; ++token) {
    kernels.encode(in + token * stride, keys.depth, encoded, nullptr);
    float* column = keys.at(0, token);
    for (int64_t pair = 0; pair < keys.depth / 2; ++pair)
      std::memcpy(column + pair * Pairs::width, encoded + 4 * pair, 4);
  }
}

/// Each two tokens' rows of `in` become a row of pairs.
void pack_values(const ReducedKernels& kernels, const float* in, int64_t stride, const Pairs& values) {
  for (int64_t token = 0; token < values.depth; token += 2) {
    for (int64_t n = 0; n < values.columns; n += Pairs::width) {
      std::array<uint16_t, Pairs::width> even, odd;
      std::array<uint32_t, Pairs::width> both;
      kernels.encode(in + token * stride + n, Pairs::width, reinterpret_cast<uint8_t*>(even.data()), nullptr);
      kernels.encode(in + (token + 1) * stride + n, Pairs::width, reinterpret_cast<uint8_t*>(odd.data()), nullptr);
      std::ranges::transform(even, odd, both.begin(), [](uint32_t low, uint32_t high) { return low | high << 16; });
      std::memcpy(values.at(token, n), both.data(), sizeof both);
    }
  }
}

Step bf16_attention(Workspace& space, const Node& node) {
  constexpr int64_t queries = 96;
  const Heads size(space.graph, node);
  const ReducedKernels kernels = space.kernels.attention.value();
  space.reserve_scratch(Pairs{size.depth, size.tokens}.floats() + Pairs{size.tokens, size.depth}.floats() +
                        queries * (size.tokens + std::max(size.tokens, size.depth) / 2));
  return for_each_head(space, node, [=, softmax = space.kernels.softmax](const Head& head, float* scratch) {
    const auto [count, tokens, channels, depth, scale] = size;
    const Pairs keys{depth, tokens, scratch}, values{tokens, depth, keys.data + keys.floats()};
    float* scores = values.data + values.floats();
    auto* encoded = reinterpret_cast<uint8_t*>(scores + queries * tokens);
    pack_keys(kernels, head.k, channels, encoded, keys);
    pack_values(kernels, head.v, channels, values);
    for (int64_t first = 0; first < tokens; first += queries) {
      const int64_t rows = std::min(queries, tokens - first);
      keys.gemm(kernels, head.q + first * channels, channels, rows, encoded, scores, tokens);
      for (int64_t r = 0; r < rows; ++r) softmax(scores + r * tokens, scale, tokens);
      values.gemm(kernels, scores, tokens, rows, encoded, head.out + first * channels, channels);
    }
  });
}

}  // namespace

bool attends_in_bf16(const Workspace& space, const Node& node) {
  if (!space.kernels.attention || !std::holds_alternative<Attention>(node.op)) return false;
  const Heads size(space.graph, node);
  return size.tokens % bf16_inputs == 0 && size.depth % bf16_inputs == 0;
}

Step attention_step(Workspace& space, const Node& node) {
  return attends_in_bf16(space, node) ? bf16_attention(space, node) : float32_attention(space, node);
}

}  // namespace posescope::cpu
