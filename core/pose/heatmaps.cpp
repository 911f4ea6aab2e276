#include "pose/heatmaps.h"

namespace posescope {

Tensor Heatmaps::probabilities() const {
  Tensor dense = maps.clone();
  for (float& value : std::span(dense.floats(), dense.size()))
    value = std::isfinite(value) ? probability(value) : value;
  return dense;
}

}  // namespace posescope
