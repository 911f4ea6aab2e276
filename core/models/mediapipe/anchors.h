#pragma once

#include "models/model.h"

// This file decodes the outputs of MediaPipe's detectors, which give a box and some points for each anchor.
namespace posescope {

constexpr float usual_anchor_score = 0.5F;  // MediaPipe's own threshold.

struct AnchorGrid {
  int cells, anchors;  // There are so many cells along a side, and so many anchors in a cell.
};

/// Holds a face or head that a detector found, in the frame's pixels.
struct AnchorBox {
  float score;
  Box box;
  std::vector<Point> points;
  float angle;  // This is the angle of the tile that showed it.
};

/// Shows each tile to a network whose outputs are boxes [1, anchors, 4 + 2 × points] in input pixels, and logits.
/// Weighted NMS merges the anchors that see one face into their mean. Each tile's best comes first.
std::vector<AnchorBox> detect_in(const cv::Mat& image, std::span<const Crop> tiles, const Graph& network,
                                 const std::vector<AnchorGrid>& grids, const RunBatch& run,
                                 float least_score = usual_anchor_score);

}  // namespace posescope
