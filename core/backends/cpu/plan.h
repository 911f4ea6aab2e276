#pragma once

#include "graph/graph.h"

namespace posescope::cpu {

/// Nodes that run as one step. Either `other` is set, or any of the rest, which run in this order.
struct Group {
  const Node* expand = nullptr;  // a convolution whose result goes to `depthwise` without leaving the cache
  const Node* depthwise = nullptr;
  const Node* project = nullptr;  // a convolution
  const Node* add = nullptr;      // of `project`'s result and `residual`
  const Node* other = nullptr;
  ValueId residual = 0;

  std::vector<const Node*> nodes() const;
  ValueId output() const { return nodes().back()->output; }
};

/// Pictures from this size on are split among threads by rows; smaller ones by channels.
constexpr int64_t large_picture = 700;

/// The rewrites that the steps rely on.
Graph prepare(const Graph& graph);

std::vector<Group> fuse(const Graph& prepared);

/// Whether a convolution takes each pixel alone, so that its input already is the rows of a matrix product.
bool is_pointwise(const Graph& graph, const Node& conv);

/// Where each activation lies in one block of memory. Values that are never alive together share a place.
struct Layout {
  std::vector<int64_t> offsets;  // by value, in floats; negative for those that are never stored
  int64_t floats = 0;
};

Layout lay_out(const Graph& prepared, const std::vector<Group>& groups);

}  // namespace posescope::cpu
