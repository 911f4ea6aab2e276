#pragma once

#include "base/files.h"
#include "graph/graph.h"

namespace posescope {

/// Parses a floating-point TFLite network, with all its outputs.
Graph parse_tflite(const Bytes& file);
Graph read_tflite(const fs::path& path);

}  // namespace posescope
