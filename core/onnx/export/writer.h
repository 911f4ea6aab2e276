#pragma once

#include <map>

#include "base/files.h"
#include "graph/graph.h"

// These functions write a graph as an ONNX network of opset 17, in float32 or float16. Its inputs and outputs are
// float32, and keep their names and layouts.
namespace posescope::onnx {

using Metadata = std::map<std::string, std::string>;

/// Protocol Buffers end at 2 GB, and the nodes need some of that.
constexpr int64_t most_inner_bytes = int64_t{2000} << 20;

/// Returns the network as one piece. Fails if the weights don't fit in it.
std::string serialised(const Graph& graph, DType precision = DType::f32);

/// Weights past `inner_bytes` go into PATH.data. Returns the files.
std::vector<fs::path> write(const Graph& graph, DType precision, const fs::path& path, const Metadata& metadata,
                            int64_t inner_bytes = most_inner_bytes);

}  // namespace posescope::onnx
