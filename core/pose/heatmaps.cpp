#include "pose/heatmaps.h"

namespace posescope {

float Heatmaps::peak(int64_t joint) const {
  float most = -INFINITY;
  for (int64_t y = 0; y < maps.shape[1]; ++y) {
    for (int64_t x = 0; x < maps.shape[2]; ++x) most = std::max(most, raw(joint, y, x));
  }
  return probability(most);
}

Tensor Heatmaps::probabilities() const {
  Tensor dense = maps.clone();
  for (float& value : std::span(dense.floats(), dense.size()))
    value = std::isfinite(value) ? probability(value) : value;
  return dense;
}

}  // namespace posescope
