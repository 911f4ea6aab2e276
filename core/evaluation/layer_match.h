#pragma once

#include "backends/backend.h"

namespace posescope {

/// `LayerPair` is one layer in two graphs. Each value is taken after any rounding that follows it.
struct LayerPair {
  std::string name;
  std::array<ValueId, 2> values;
  std::optional<Quantize> rounding;  // This is the coarser of the two sides' roundings.
  bool rounded_alike = false;        // Both sides round it to the same steps.
  bool reduced = false;              // A backend runs it in a cheaper number format than the rest.
};

/// Returns the layers that have the same name and shape in both graphs, and that each backend can expose, in the first
/// graph's order. The outputs are paired by their places.
std::vector<LayerPair> match_layers(const std::array<const Graph*, 2>& graphs,
                                    const std::array<const Backend*, 2>& backends);

}  // namespace posescope
