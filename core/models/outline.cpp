#include "models/outline.h"

#include <algorithm>
#include <opencv2/imgproc.hpp>

namespace posescope {
namespace {

/// From a cell at the border, down the slope to where the logits cross zero.
Point on_the_edge(const cv::Mat1f& logits, cv::Point cell) {
  const auto at = [&](int right, int down) {
    return logits(std::clamp(cell.y + down, 0, logits.rows - 1), std::clamp(cell.x + right, 0, logits.cols - 1));
  };
  const Point slope = Point(at(1, 0) - at(-1, 0), at(0, 1) - at(0, -1)) / 2, step = slope * at(0, 0) / slope.dot(slope);
  return cv::norm(step) < 1.5 ? Point(cell) - step : Point(cell);
}

}  // namespace

Outline outline_of(const cv::Mat1f& rough, const Crop& crop) {
  cv::Mat1f logits(rough.size());
  std::transform(rough.begin(), rough.end(), logits.begin(), [](float x) { return x > -8 ? std::min(x, 8.0F) : -8; });
  cv::GaussianBlur(logits, logits, {}, 1.2);  // the network's edge has steps
  constexpr double least_cells = 16, tolerance = 0.25;
  std::vector<std::vector<cv::Point>> borders;
  cv::findContours(logits > 0, borders, cv::RETR_LIST, cv::CHAIN_APPROX_NONE);
  Outline outline;
  for (const std::vector<cv::Point>& border : borders) {
    if (cv::contourArea(border) < least_cells) continue;
    std::vector<Point> exact;
    for (const cv::Point& cell : border) exact.push_back(on_the_edge(logits, cell));
    cv::approxPolyDP(exact, outline.emplace_back(), tolerance, true);
    for (Point& point : outline.back())
      point = crop.to_frame({point.x / static_cast<float>(logits.cols), point.y / static_cast<float>(logits.rows)});
  }
  return outline;
}

}  // namespace posescope
