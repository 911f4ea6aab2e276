#include "render/pictures.h"

#include <opencv2/core/hal/intrin.hpp>
#include <opencv2/imgproc.hpp>
#include <utility>

namespace posescope {
namespace {

/// As BGRA. Panes side by side mostly want the same pixels, or those of the frame before, so the last two are kept.
cv::Mat scale(const cv::Mat& source, cv::Size size, bool mirror) {
  struct Scaled {
    cv::Mat source, pixels;  // holding the source keeps its address from being reused
    bool mirror = false;
  };
  thread_local std::array<Scaled, 2> kept;
  for (const Scaled& old : kept) {
    if (old.source.data == source.data && old.source.size() == source.size() && old.pixels.size() == size &&
        old.mirror == mirror)
      return old.pixels;
  }
  // Scaling to twice the size and then averaging avoids shimmer, at a cost that doesn't grow with the frame.
  cv::Mat larger = source, small, pixels;
  if (source.cols > 3 * size.width) cv::resize(source, larger, size * 2, 0, 0, cv::INTER_LINEAR);
  cv::resize(larger, small, size, 0, 0, cv::INTER_LINEAR);
  cv::cvtColor(small, pixels, cv::COLOR_BGR2BGRA);
  if (mirror) cv::flip(pixels, pixels, 1);
  kept[1] = std::exchange(kept[0], {source, pixels, mirror});
  return pixels;
}

/// The largest of `count` values that lie `step` apart, or `least`.
float hottest_of(const float* values, int64_t count, int64_t step, float least) {
  if (step == 1 && count >= 4) {
    cv::v_float32x4 four = cv::v_load(values + count - 4);
    for (int64_t i = 0; i + 4 < count; i += 4) four = cv::v_max(four, cv::v_load(values + i));
    return std::max(least, cv::v_reduce_max(four));
  }
  for (int64_t i = 0; i < count; ++i) least = std::max(least, values[i * step]);
  return least;
}

}  // namespace

QRgb heat_colour(float probability) {
  static const auto ramp = [] {
    cv::Mat1b levels(1, 256);
    for (int i = 0; i < 256; ++i) levels(i) = static_cast<uchar>(60 + i * 195 / 255);
    cv::Mat3b bgr;
    cv::applyColorMap(levels, bgr, cv::COLORMAP_INFERNO);
    std::array<QRgb, 256> colours{};
    for (int i = 0; i < 256; ++i)
      colours[i] = qPremultiply(qRgba(bgr(i)[2], bgr(i)[1], bgr(i)[0], std::clamp(4 * (i - 3), 0, 225)));
    return colours;
  }();
  return ramp[static_cast<size_t>(255 * std::max(0.0F, std::min(probability, 1.0F)))];
}

QImage heat_image(const Heatmaps& heatmaps, int joint) {
  const Shape& shape = heatmaps.maps.shape;
  const int64_t first = std::max(joint, 0), last = joint < 0 ? shape[0] : joint + 1, step = heatmaps.maps.strides[0];
  QImage image(static_cast<int>(shape[2]), static_cast<int>(shape[1]), QImage::Format_ARGB32_Premultiplied);
  for (int y = 0; y < image.height(); ++y) {
    auto* row = reinterpret_cast<QRgb*>(image.scanLine(y));
    for (int x = 0; x < image.width(); ++x) {
      const float* cell = heatmaps.maps.floats() + y * heatmaps.maps.strides[1] + x * heatmaps.maps.strides[2];
      constexpr float cold = -6;  // too cold to show, as a logit too
      const float hottest = hottest_of(cell + first * step, last - first, step, cold);
      row[x] = hottest > cold ? heat_colour(heatmaps.probability(hottest)) : 0;
    }
  }
  return image;
}

QTransform fit(cv::Size frame, const QRectF& area, bool mirror) {
  const double scale = std::min(area.width() / frame.width, area.height() / frame.height);
  // Pixel centres have whole coordinates, so the picture begins at -0.5.
  return QTransform::fromTranslate(area.center().x(), area.center().y())
      .scale(mirror ? -scale : scale, scale)
      .translate(0.5 - frame.width / 2.0, 0.5 - frame.height / 2.0);
}

QTransform crop_transform(const Crop& crop) {
  const Point origin = crop.to_frame({0, 0}), right = crop.to_frame({1, 0}) - origin,
              down = crop.to_frame({0, 1}) - origin;
  return {right.x, right.y, down.x, down.y, origin.x, origin.y};
}

void paint_frame(QPainter& painter, const cv::Mat& image, const QTransform& view, const QRectF& area) {
  // Only the visible part is scaled, by OpenCV, which is several times quicker at it than QPainter.
  const QRect part =
      view.inverted().mapRect(area).translated(0.5, 0.5).toAlignedRect() & QRect(0, 0, image.cols, image.rows);
  const double ratio = painter.device()->devicePixelRatioF();
  const QRect target =
      (view * QTransform::fromScale(ratio, ratio)).mapRect(QRectF(part).translated(-0.5, -0.5)).toRect();
  if (part.isEmpty() || target.isEmpty()) return;
  const cv::Mat scaled = scale(image(cv::Rect(part.x(), part.y(), part.width(), part.height())),
                               {target.width(), target.height()}, view.m11() < 0);
  painter.drawImage(
      QRectF(QPointF(target.topLeft()) / ratio, QSizeF(target.size()) / ratio),
      QImage(scaled.data, scaled.cols, scaled.rows, static_cast<qsizetype>(scaled.step), QImage::Format_RGB32));
}

void paint_cells(QPainter& painter, const QImage& cells, const Person& person, const QTransform& view) {
  painter.save();
  painter.setRenderHint(QPainter::SmoothPixmapTransform);
  painter.setRenderHint(QPainter::Antialiasing, false);
  painter.setTransform(QTransform::fromScale(1 / person.heatmaps.span.x, 1 / person.heatmaps.span.y) *
                           crop_transform(person.crop) * view,
                       true);
  // Most cells are empty, and drawing costs by area.
  const cv::Mat colours(cells.height(), cells.width(), CV_32S, const_cast<uchar*>(cells.bits()), cells.bytesPerLine());
  const cv::Rect used = cv::boundingRect(colours != 0);
  const QRect part = QRect(used.x, used.y, used.width, used.height).adjusted(-1, -1, 1, 1) & cells.rect();
  painter.drawImage(QPointF(part.topLeft()) - QPointF(0.5, 0.5), cells, part);
  painter.restore();
}

}  // namespace posescope
