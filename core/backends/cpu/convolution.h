#pragma once

#include "backends/cpu/workspace.h"

namespace posescope::cpu {

Im2colShape windows_of(const Graph& graph, const Node& node);

/// `Convolution` is a convolution as a matrix product, with its weights packed.
class Convolution {
 public:
  Convolution(Workspace& space, const Node& node);

  const bool pointwise;  // A pointwise convolution's input already is the product's rows.
  const Im2colShape windows;
  PackedMatrix matrix;

  int64_t scratch_floats() const { return pointwise ? 0 : gathered_at_once() * matrix.depth; }

  /// A part is the output pixels from the `first`th on, and their channels from `begin` to `end`.
  struct Part {
    int64_t first, pixels, begin, end;
  };
  void compute(const float* in, const Part& part, float* out, int64_t out_stride, const Epilogue& epilogue,
               float* scratch) const;

 private:
  /// So few pixels are gathered at once that their rows stay in the nearest cache.
  int64_t gathered_at_once() const { return 24 * std::clamp<int64_t>(200 / matrix.depth, 1, 4); }

  const Kernels* kernels_;
};

/// Returns what follows the group's `project` convolution, or its `other` operator.
Epilogue epilogue_of(Workspace& space, const Group& group);

}  // namespace posescope::cpu
