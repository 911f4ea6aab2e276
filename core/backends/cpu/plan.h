#pragma once

#include <algorithm>

#include "graph/graph.h"

namespace posescope::cpu {

/// Nodes that run as one step, in this order.
struct Group {
  const Node* expand = nullptr;  // a convolution whose result goes on without leaving the cache
  const Node* depthwise = nullptr;
  const Node* project = nullptr;  // a convolution
  const Node* other = nullptr;    // in place of those three
  const Node* add = nullptr;      // of the result so far and `residual`
  ValueId residual = 0;

  std::vector<const Node*> nodes() const;
  ValueId input() const { return nodes().front()->inputs[0]; }
  ValueId output() const { return nodes().back()->output; }
};

/// Whether threads split a depthwise convolution with this result by rows, rather than by channels.
inline bool splits_by_rows(const Dims& size) { return size.pixels() >= std::clamp<int64_t>(size.channels, 128, 700); }

/// The rewrites that the steps rely on.
Graph prepare(const Graph& graph);

/// An input that is only transposed can be transposed as it is copied in. This makes the results the inputs, and gives
/// each one's order of axes.
std::vector<Shape> absorb_transposes(Graph& prepared);

/// `reduced` says that wide linear layers run in another number format.
std::vector<Group> fuse(const Graph& prepared, bool reduced);

/// Whether a convolution takes each pixel alone, so that its input already is the rows of a matrix product.
bool is_pointwise(const Graph& graph, const Node& conv);

/// Smaller layers gain too little from another number format or library to pay for the detour.
bool is_wide_linear(const Graph& graph, const Group& group);

/// Where each activation lies in one block of memory. Values that are never alive together share a place.
struct Layout {
  std::vector<int64_t> offsets;  // by value, in floats; negative for those that are never stored
  int64_t floats = 0;
};

Layout lay_out(const Graph& prepared, const std::vector<Group>& groups);

}  // namespace posescope::cpu
