#pragma once

#include "graph/graph.h"
#include "onnx/import/file.h"

namespace posescope::onnx {

/// Returns the graph from the file's input, given this shape, to these tensors. Inputs and outputs keep ONNX's names
/// and layout. If it fails on operators, the message names all that are not supported.
Graph import_graph(const File& file, const Shape& input, const std::vector<std::string>& outputs);

/// Returns the names of the decoded boxes and their scores, from before the network's own NMS. The list is empty if it
/// has none.
std::vector<std::string> tensors_before_nms(const File& file);

}  // namespace posescope::onnx
