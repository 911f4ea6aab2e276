#pragma once

#include <functional>
#include <onnx.pb.h>

#include "graph/graph.h"

namespace posescope::onnx {

constexpr int64_t written_opset = 17;

/// Gives a constant its elements, or says where they are.
using StoreWeights = std::function<void(proto::Constant& constant, std::string_view bytes)>;

void lower(const Graph& graph, DType precision, proto::Network& network, const StoreWeights& store);

}  // namespace posescope::onnx
