#include "render/frame_painter.h"

#include <opencv2/imgproc.hpp>

namespace posescope {
namespace {

constexpr size_t kept_frames = 3;  // These are the next frame, the one on show, and that of a lane out of step.

}  // namespace

QTransform fit(cv::Size frame, const QRectF& area, bool mirror) {
  const double scale = std::min(area.width() / frame.width, area.height() / frame.height);
  // Pixel centres have whole coordinates, so the picture begins at -0.5.
  return QTransform::fromTranslate(area.center().x(), area.center().y())
      .scale(mirror ? -scale : scale, scale)
      .translate(0.5 - frame.width / 2.0, 0.5 - frame.height / 2.0);
}

/// OpenCV does the scaling, since it is several times quicker at it than QPainter.
cv::Mat FramePainter::scale(const cv::Mat& image, const Request& request) {
  std::unique_lock lock(mutex_);
  for (const Scaled& old : kept_) {
    if (old.image.data == image.data && old.request == request) return old.bgra;
  }
  lock.unlock();
  // Scaling to twice the size and then averaging avoids shimmer, at a cost that doesn't grow with the frame.
  cv::Mat larger = image(request.part), small, bgra;
  if (larger.cols > 3 * request.size.width) cv::resize(image(request.part), larger, request.size * 2);
  if (larger.size() != request.size) cv::resize(larger, small, request.size);
  cv::cvtColor(small.empty() ? larger : small, bgra, cv::COLOR_BGR2BGRA);
  if (request.mirror) cv::flip(bgra, bgra, 1);
  lock.lock();
  if (kept_.size() == kept_frames) kept_.pop_front();
  kept_.push_back({image, request, bgra});
  return bgra;
}

void FramePainter::prepare(const cv::Mat& image) {
  std::unique_lock lock(mutex_);
  if (kept_.empty() || kept_.back().request.frame != image.size()) return;
  const Request last = kept_.back().request;
  lock.unlock();
  scale(image, last);
}

void FramePainter::paint(QPainter& painter, const cv::Mat& image, const QTransform& view, const QRectF& area) {
  const QRect part =
      view.inverted().mapRect(area).translated(0.5, 0.5).toAlignedRect() & QRect(0, 0, image.cols, image.rows);
  const double ratio = painter.device()->devicePixelRatioF();
  const QRect target =
      (view * QTransform::fromScale(ratio, ratio)).mapRect(QRectF(part).translated(-0.5, -0.5)).toRect();
  if (part.isEmpty() || target.isEmpty()) return;
  const cv::Mat bgra = scale(image, {image.size(),
                                     {part.x(), part.y(), part.width(), part.height()},
                                     {target.width(), target.height()},
                                     view.m11() < 0});
  painter.drawImage(QRectF(QPointF(target.topLeft()) / ratio, QSizeF(target.size()) / ratio),
                    QImage(bgra.data, bgra.cols, bgra.rows, static_cast<qsizetype>(bgra.step), QImage::Format_RGB32));
}

}  // namespace posescope
