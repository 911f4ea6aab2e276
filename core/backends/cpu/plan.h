#pragma once

#include <algorithm>

#include "backends/cpu/kernels/kernels.h"
#include "graph/graph.h"

namespace posescope::cpu {

/// A group is the nodes that run as one step, in the order of its members.
struct Group {
  const Node* join = nullptr;    // `project` reads the parts of this concatenation of channels where they lie.
  const Node* expand = nullptr;  // This convolution's result goes on without leaving the cache.
  const Node* depthwise = nullptr;
  const Node* project = nullptr;  // This is a convolution too.
  const Node* other = nullptr;    // Any other operator stands here, in place of those four.
  const Node* add = nullptr;      // This adds `residual` to the result so far.
  ValueId residual = 0;
  std::vector<const Node*> rounding{};  // In place of `add`: a quantizer, or the five nodes of a quantized SiLU.

  std::vector<const Node*> nodes() const;
  ValueId input() const { return nodes().front()->inputs[0]; }
  ValueId output() const { return nodes().back()->output; }
};

/// Tells whether threads split a depthwise convolution with this result by rows, rather than by channels.
inline bool splits_by_rows(const Dims& size) { return size.pixels() >= std::clamp<int64_t>(size.channels, 128, 700); }

/// Applies the rewrites that the steps rely on.
Graph prepare(const Graph& graph);

/// An input that is only transposed can be transposed as it is copied in. This makes the results the inputs, and gives
/// each one's order of axes.
std::vector<Shape> absorb_transposes(Graph& prepared);

/// Groups the nodes into steps.
std::vector<Group> fuse(const Graph& prepared, Precision precision);

/// Tells whether a convolution takes each pixel alone, so that its input already is the rows of a matrix product.
bool is_pointwise(const Graph& graph, const Node& conv);

/// Tells whether a convolution has enough channels to pay for a change in the form of its inputs.
bool has_many_channels(const Graph& graph, const Node& conv);

/// Smaller layers gain too little from another number format or library to pay for the detour.
bool is_wide_linear(const Graph& graph, const Group& group);

/// Holds where each activation lies in one block of memory. Values that are never alive together share a place.
struct Layout {
  std::vector<int64_t> offsets;  // Each value's offset is in floats, and is negative if the value is never stored.
  int64_t floats = 0;
};

Layout lay_out(const Graph& prepared, const std::vector<Group>& groups);

}  // namespace posescope::cpu
