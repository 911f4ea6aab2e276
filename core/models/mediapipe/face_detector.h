#pragma once

#include "models/mediapipe/anchors.h"

namespace posescope {

/// `FaceDetector` is MediaPipe's full-range face detector. It sees faces down to about a twentieth of a tile, but no
/// backs of heads.
class FaceDetector {
 public:
  FaceDetector();

  const Graph graph;

  /// Returns all faces that score over the least. Tiles may overlap, so one face may be there several times.
  std::vector<AnchorBox> detect(const cv::Mat& image, std::span<const Crop> tiles, const RunBatch& run,
                                float least_score = usual_anchor_score) const {
    return detect_in(image, tiles, graph, {{48, 1}}, run, least_score);
  }
};

}  // namespace posescope
