#include "models/mediapipe/outline.h"

#include <algorithm>
#include <opencv2/imgproc.hpp>

namespace posescope {
namespace {

/// Goes from a cell at the border down the slope, to where the logits cross zero.
Point on_the_edge(const cv::Mat1f& logits, cv::Point cell) {
  const auto at = [&](int right, int down) {
    return logits(std::clamp(cell.y + down, 0, logits.rows - 1), std::clamp(cell.x + right, 0, logits.cols - 1));
  };
  const Point slope = Point(at(1, 0) - at(-1, 0), at(0, 1) - at(0, -1)) / 2,
              offset = slope * at(0, 0) / slope.dot(slope);
  return cv::norm(offset) < 1.5 ? Point(cell) - offset : Point(cell);
}

}  // namespace

Outline outline_of(const cv::Mat1f& rough, const Crop& crop) {
  cv::Mat1f logits(rough.size());
  std::transform(rough.begin(), rough.end(), logits.begin(), [](float x) { return x > -8 ? std::min(x, 8.0F) : -8; });
  cv::GaussianBlur(logits, logits, {}, 1.2);           // The network's edge is jagged.
  constexpr size_t shortest_border = 16, spacing = 3;  // These are in cells.
  std::vector<std::vector<cv::Point>> borders;
  cv::findContours(logits > 0, borders, cv::RETR_LIST, cv::CHAIN_APPROX_NONE);
  Outline outline;
  for (const std::vector<cv::Point>& border : borders) {
    if (border.size() < shortest_border) continue;
    std::vector<Point>& ring = outline.emplace_back();
    for (size_t i = 0; i < border.size(); i += spacing) {
      const Point at = on_the_edge(logits, border[i]);
      ring.push_back(crop.to_frame({at.x / static_cast<float>(logits.cols), at.y / static_cast<float>(logits.rows)}));
    }
  }
  return outline;
}

}  // namespace posescope
