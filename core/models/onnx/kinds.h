#pragma once

#include "models/onnx/settings.h"

namespace posescope::onnx {

/// `Source` is a file, and what is said of its input.
struct Source {
  File file;
  ModelSettings by_user, by_file;
  fs::path path{};
};

/// Recognises the kind of network, and puts around it what that needs. A detector gives a model of `only_boxes`.
std::shared_ptr<PoseModel> make_model(const Source& source);

/// Returns the network alone, even if it is of no known kind.
Graph make_graph(const Source& source);

/// Returns the file's own metadata, and the settings that it or the user has stated.
ModelSettings metadata_of(const Source& source);

}  // namespace posescope::onnx
