#pragma once

#include <QPainter>
#include <deque>
#include <mutex>
#include <opencv2/core/mat.hpp>

namespace posescope {

/// Maps a frame's pixels onto the middle of `area`, as large as fits.
QTransform fit(cv::Size frame, const QRectF& area, bool mirror);

/// Draws frames. Panes side by side mostly want the same pixels, or those of the frame before, so it keeps the last
/// few.
class FramePainter {
 public:
  void paint(QPainter& painter, const cv::Mat& image, const QTransform& view, const QRectF& area);

  /// Scales a frame as the last one was, so that painting it is only a copy. Any thread may call this.
  void prepare(const cv::Mat& image);

 private:
  struct Request {
    cv::Size frame;
    cv::Rect part;
    cv::Size size;
    bool mirror = false;

    bool operator==(const Request&) const = default;
  };
  struct Scaled {
    cv::Mat image;  // The image is held so that its address is not reused.
    Request request;
    cv::Mat bgra;
  };

  cv::Mat scale(const cv::Mat& image, const Request& request);

  std::mutex mutex_;
  std::deque<Scaled> kept_;
};

}  // namespace posescope
