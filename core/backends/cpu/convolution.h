#pragma once

#include "backends/cpu/workspace.h"

namespace posescope::cpu {

/// A convolution as a matrix product, with its weights packed.
class Convolution {
 public:
  Convolution(Workspace& space, const Node& node);

  Matrix matrix;

  /// Scratch that `rows` needs for this many pixels.
  int64_t scratch_floats(int64_t pixels) const { return pointwise() ? 0 : round_up(pixels * matrix.depth, 16) + slack; }
  bool pointwise() const { return pointwise_; }

  /// Writes the inputs of `pixels` output pixels from the `first`th, a row each.
  void gather(const float* in, int64_t first, int64_t pixels, float* rows) const;

  /// The same rows: in `scratch`, or in the input itself where they already are.
  const float* rows(const float* in, int64_t first, int64_t pixels, float* scratch) const;

 private:
  Conv op_;
  Dims in_, out_, window_;
  bool pointwise_;
};

/// What follows the group's `project` convolution.
Finish finish_of(Workspace& space, const Group& group);

}  // namespace posescope::cpu
