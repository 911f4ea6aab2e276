#pragma once

#include "graph/graph.h"
#include "onnx/import/file.h"

namespace posescope::onnx {

/// The graph from the file's input, given this shape, to these tensors. Inputs and outputs keep ONNX's names and
/// layout. If it fails on operators, the message names all that are not supported.
Graph import_graph(const File& file, const Shape& input, const std::vector<std::string>& outputs);

/// The decoded boxes and their scores, from before the network sorts and suppresses them. Empty if it doesn't.
std::vector<std::string> tensors_before_nms(const File& file);

}  // namespace posescope::onnx
