#pragma once

#include "importer/network_file.h"
#include "models/files/settings.h"

// A file's kind is told from its outputs, operators and metadata, in the same way for every format.
namespace posescope {

/// Holds what is known of a network before its shapes are.
struct NetworkKind {
  std::string title;
  std::vector<std::string> outputs;  // The network is cut at these. With none, it keeps its own.
  ModelSettings usual;               // These are all the settings that the kind takes, with what is assumed of each.
  /// Fails if the graph's outputs turn out not to be of this kind.
  std::function<std::shared_ptr<Model>(Graph, const Preprocessing&)> make;
  ModelSettings certain{};  // The file does not spell these out, but can have no others.
};

/// With `as_detector`, a model that finds both people and their joints gives only their boxes.
NetworkKind kind_of(const NetworkFile& file, bool as_detector);

}  // namespace posescope
