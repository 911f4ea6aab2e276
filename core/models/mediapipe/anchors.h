#pragma once

#include "models/model.h"

// The outputs of MediaPipe's detectors, which give a box and some points for each anchor.
namespace posescope {

struct AnchorGrid {
  int cells, anchors;  // along a side, and in a cell
};

/// A face, in the frame's pixels.
struct AnchorBox {
  float score;
  Box box;
  std::vector<Point> points;
  float angle;  // of the tile that showed it
};

/// Shows each tile to a network whose outputs are boxes [1, anchors, 4 + 2 × points] in input pixels, and logits. The
/// anchors that see one face are merged into their weighted mean. Each tile's best comes first.
std::vector<AnchorBox> detect_in(const cv::Mat& image, std::span<const Crop> tiles, const Graph& network,
                                 const std::vector<AnchorGrid>& grids, const RunBatch& run);

}  // namespace posescope
