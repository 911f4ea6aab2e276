#pragma once

#include "base/files.h"
#include "importer/network_file.h"

namespace posescope {

std::unique_ptr<NetworkFile> open_tflite(const Bytes& file);

/// Returns a network's graph as the file declares it, with all its outputs.
Graph parse_tflite(const Bytes& file);
Graph read_tflite(const fs::path& path);

}  // namespace posescope
