#pragma once

#include "base/files.h"
#include "graph/graph.h"

namespace posescope::coreml {

/// `Feature` is an input or output of a package: the graph's tensor, with its axes in the order `axes`.
struct Feature {
  std::string name;
  Shape shape, axes;
};

/// `Package` is a graph as an ML Program for macOS 13: float16, fixed shapes, channels first.
struct Package {
  explicit Package(const Graph& graph);

  std::string model, weights;
  std::vector<Feature> inputs, outputs;

  /// Replaces an older package there, but nothing else.
  void write(const fs::path& path) const;

  std::string fingerprint(std::string_view salt) const;
};

}  // namespace posescope::coreml
