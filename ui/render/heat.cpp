#include "render/heat.h"

#include <opencv2/core/hal/intrin.hpp>

namespace posescope {
namespace {

/// Returns the largest of `count` values that lie `stride` apart, or `least`.
float hottest_of(const float* values, int64_t count, int64_t stride, float least) {
  if (stride == 1 && count >= 4) {
    cv::v_float32x4 four = cv::v_load(values + count - 4);
    for (int64_t i = 0; i + 4 < count; i += 4) four = cv::v_max(four, cv::v_load(values + i));
    return std::max(least, cv::v_reduce_max(four));
  }
  for (int64_t i = 0; i < count; ++i) least = std::max(least, values[i * stride]);
  return least;
}

/// Returns the rectangle around the pixels that are not transparent.
QRect used_part(const QImage& cells) {
  QRect used;
  for (int y = 0; y < cells.height(); ++y) {
    const auto* row = reinterpret_cast<const QRgb*>(cells.scanLine(y));
    int first = 0, end = cells.width();
    while (first < end && row[first] == 0) ++first;
    while (first < end && row[end - 1] == 0) --end;
    if (first < end) used |= QRect(first, y, end - first, 1);
  }
  return used;
}

using Ramp = std::array<QRgb, 256>;

/// Returns a ramp of premultiplied colours. With a higher `power`, only the peaks show.
Ramp violet_ramp(double power, int most_alpha) {
  Ramp ramp{};
  for (int i = 4; i < 256; ++i) {
    const int alpha = qRound(most_alpha * std::pow(i / 255.0, power));
    ramp[i] = qPremultiply(qRgba(std::min(130 + i * 3 / 4, 255), 50 + i * i / 440, 245, alpha));
  }
  return ramp;
}

/// Paints the hottest of some joints, which are given as stretches from a first to before an end.
QImage heat_of(const Heatmaps& heatmaps, const std::vector<std::array<int, 2>>& stretches, const Ramp& ramp) {
  const Shape &shape = heatmaps.maps.shape, &strides = heatmaps.maps.strides;
  QImage image(static_cast<int>(shape[2]), static_cast<int>(shape[1]), QImage::Format_ARGB32_Premultiplied);
  for (int y = 0; y < image.height(); ++y) {
    auto* row = reinterpret_cast<QRgb*>(image.scanLine(y));
    for (int x = 0; x < image.width(); ++x) {
      const float* cell = heatmaps.maps.floats() + y * strides[1] + x * strides[2];
      constexpr float cold = -6;  // This is too cold to show, even as a logit.
      float hottest = cold;
      for (const auto& [first, end] : stretches)
        hottest = hottest_of(cell + first * strides[0], end - first, strides[0], hottest);
      row[x] = hottest > cold
                   ? ramp[static_cast<size_t>(255 * std::max(0.0F, std::min(heatmaps.probability(hottest), 1.0F)))]
                   : 0;
    }
  }
  return image;
}

}  // namespace

QImage heat_image(const Heatmaps& heatmaps, int joint) {
  static const Ramp strong = violet_ramp(0.5, 255);
  return heat_of(heatmaps, {{joint, joint + 1}}, strong);
}

QImage body_glow(const Detection& person) {
  static const Ramp faint = violet_ramp(1.7, 210);
  std::vector<std::array<int, 2>> stretches;
  for (int joint = 0; joint < person.heatmaps.maps.shape[0]; ++joint) {
    if (person.skeleton->on_the_head(joint)) continue;
    if (stretches.empty() || stretches.back()[1] != joint) stretches.push_back({joint, joint});
    ++stretches.back()[1];
  }
  return heat_of(person.heatmaps, stretches, faint);
}

QTransform crop_transform(const Crop& crop) {
  const Point origin = crop.to_frame({0, 0}), right = crop.to_frame({1, 0}) - origin,
              down = crop.to_frame({0, 1}) - origin;
  return {right.x, right.y, down.x, down.y, origin.x, origin.y};
}

void paint_cells(QPainter& painter, const QImage& cells, const Detection& person, const QTransform& view) {
  painter.save();
  painter.setRenderHint(QPainter::SmoothPixmapTransform);
  painter.setRenderHint(QPainter::Antialiasing, false);
  painter.setTransform(QTransform::fromScale(1 / person.heatmaps.span.x, 1 / person.heatmaps.span.y) *
                           crop_transform(person.crop) * view,
                       true);
  // Most cells are empty, and drawing costs by area.
  const QRect part = used_part(cells).adjusted(-1, -1, 1, 1) & cells.rect();
  painter.drawImage(QPointF(part.topLeft()) - QPointF(0.5, 0.5), cells, part);
  painter.restore();
}

void paint_score_map(QPainter& painter, const ScoreMap& scores, const QTransform& view) {
  if (!scores.heat.maps) return;
  // An anchor lies in the middle of its cell, where a joint's cell is counted from its corner.
  Crop crop = scores.crop;
  crop.centre += Point(crop.size.width / scores.heat.span.x, crop.size.height / scores.heat.span.y) / 2;
  paint_cells(painter, heat_image(scores.heat, 0), {{}, crop, {}, {}, scores.heat}, view);
}

}  // namespace posescope
