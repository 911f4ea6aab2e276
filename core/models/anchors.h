#pragma once

#include "pose/person.h"

// The outputs of MediaPipe's detectors, which give a box and some points for each anchor.
namespace posescope {

struct AnchorGrid {
  int cells, anchors;  // along a side, and in a cell
};

/// A face, in the input's own coordinates.
struct Hit {
  float score;
  Box box;
  std::vector<Point> points;
};

/// From `boxes` [1, anchors, 4 + 2 × points] in input pixels, and `logits`. The anchors that see one face are merged
/// into their weighted mean. The best comes first.
std::vector<Hit> hits_in(const Tensor& boxes, const Tensor& logits, const std::vector<AnchorGrid>& grids, int side);

}  // namespace posescope
