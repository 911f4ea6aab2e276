#pragma once

#include "backends/cpu/workspace.h"

namespace posescope::cpu {

Im2colShape windows_of(const Graph& graph, const Node& node);

/// `Convolution` is a convolution as a matrix product, with its weights packed.
class Convolution {
 public:
  /// With a `join`, it reads what that would concatenate.
  Convolution(Workspace& space, const Node& node, const Node* join = nullptr);

  const bool is_pointwise;
  const Im2colShape windows;
  PackedMatrix matrix;
  /// The product's rows as they lie in the input: each part of a join, or each line of a window that has no padding.
  const std::vector<Run> runs;

  int64_t scratch_floats() const { return is_pointwise ? 0 : gathered_at_once() * matrix.depth; }

  /// Writes the product's rows for some output pixels.
  void gather(int64_t first, int64_t pixels, float* rows) const;

  /// A part is the output pixels from the `first`th on, and their channels from `begin` to `end`.
  struct Part {
    int64_t first, pixels, begin, end;
  };
  void compute(const Part& part, float* out, int64_t out_stride, const Epilogue& epilogue, float* scratch) const;

 private:
  /// So few pixels are gathered at once that their rows stay in the nearest cache.
  int64_t gathered_at_once() const { return 24 * std::clamp<int64_t>(200 / matrix.depth, 1, 4); }

  /// Counts the output pixels from the `first`th on, within its line, whose windows hold no padding.
  int64_t clear_of_padding(int64_t first) const;

  const Kernels* kernels_;
  const float* in_;
};

/// Returns how to gather each pixel of a concatenation of channels, or nothing if `join` is null.
std::vector<Pick> picks_of_join(Workspace& space, const Node* join);

/// Packs a column's weights at `out`, in pairs, into a panel that is `width` columns wide.
void pack_bf16(const float* weights, int64_t depth, float* out, int64_t width);

/// Returns what follows the group's `project` convolution, or its `other` operator.
Epilogue epilogue_of(Workspace& space, const Group& group);

}  // namespace posescope::cpu
