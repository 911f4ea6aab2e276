#pragma once

#include "graph/graph.h"

// Each rewrite returns a graph with the same outputs, up to rounding.
namespace posescope {

/// Gives the node that takes a node's place, after appending to the new graph whatever that needs.
using Rule = std::function<Node(const Node& node, const Uses& uses, Graph& out)>;

Graph rewrite(const Graph& graph, const Rule& rule);

/// Keeps only the nodes that `outputs` need.
Graph with_outputs(Graph graph, std::vector<ValueId> outputs);

/// Drops the rounding of a quantized network, which does change its outputs. A range stays only where the
/// quantizer may have folded a ReLU or a clip into it. A grid of anchors becomes exact again.
Graph without_rounding(Graph graph);
/// Tells whether `without_rounding` would change anything.
bool rounds(const Graph& graph);

/// Finds the operators that exporters spell out in several: a sigmoid, SiLU, GELU, a softmax, a layer norm, an L2 norm,
/// and a linear layer's bias. Spelled out they are slower, and their squares and powers overflow float16.
Graph recognise_idioms(const Graph& graph);

/// This part of `recognise_idioms` turns each root of a sum of squares into a vector's length.
Graph recognise_l2_norms(const Graph& graph);

/// Lets a `Gather` read straight from what was joined and shuffled before it, so that the channels move only once.
Graph merge_gathers(const Graph& graph);

/// Moves a `Pad` into the convolutions that read it.
Graph fold_padding(const Graph& graph);

/// Moves an `Activate` into the convolution or sum before it.
Graph fuse_activations(const Graph& graph);

/// YOLOX stacks the four pixels of each 2×2 square as channels, and convolves those. This convolves the picture itself,
/// with twice the window and stride.
Graph fold_space_to_depth(const Graph& graph);

/// Turns a convolution to few channels into a 1×1 convolution per tap and a shifted sum, which gathers no windows. An
/// upsampling before it goes between the two: a fourfold enlargement then needs a sixteenth of the products.
Graph convolve_by_taps(const Graph& graph);

/// Turns a transposed convolution into a 1×1 convolution per tap and a shifted sum.
Graph split_transposed_convolutions(const Graph& graph);

}  // namespace posescope
