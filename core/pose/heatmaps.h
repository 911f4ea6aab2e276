#pragma once

#include "pose/geometry.h"
#include "tensor/tensor.h"

namespace posescope {

struct Heatmaps {
  Tensor maps;  // The maps are float32 [joints, height, width], with any strides.
  bool logits = false;
  Point span;  // Cell (x, y) lies at (x / span.x, y / span.y) of the crop.

  float raw(int64_t joint, int64_t y, int64_t x) const {
    return maps.floats()[joint * maps.strides[0] + y * maps.strides[1] + x * maps.strides[2]];
  }
  float probability(float value) const { return logits ? 1 / (1 + std::exp(-value)) : value; }

  float peak(int64_t joint) const;

  /// Returns dense maps, after the sigmoid if they are logits.
  Tensor probabilities() const;
};

/// A one-stage model's score for a person at each place of its input, as one heatmap.
struct ScoreMap {
  Heatmaps heat;
  Crop crop;
};

}  // namespace posescope
