// This file captures from a camera, through OpenCV.
#include <algorithm>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>
#include <opencv2/videoio.hpp>

#include "base/error.h"
#include "media/cameras.h"

namespace posescope {
namespace {

// A camera is given up after this many failed waits in a row. Each lasts a second, unless the camera is gone.
constexpr int waits_at_the_start = 8, waits_later = 2;
constexpr int most_damaged_in_a_row = 90;

class Capture final : public Source {
 public:
  Capture(const Camera& camera, const cv::VideoCapture& capture, CancelToken cancel)
      : capture_(capture), cancel_(std::move(cancel)) {
    info = {.name = camera.name,
            .kind = SourceKind::live,
            .fps = capture_.get(cv::CAP_PROP_FPS),
            .real_time = true,
            .camera_id = camera.id};
    const auto code = static_cast<uint32_t>(capture_.get(cv::CAP_PROP_FOURCC));
    for (int shift = 0; code != 0 && shift < 32; shift += 8) info.encoding += static_cast<char>(code >> shift);
    // For a JPEG that it can't decode, OpenCV throws or repeats the frame before. In NV12, 4.6 exchanges red and blue.
    if (is_jpeg() || is_nv()) capture_.set(cv::CAP_PROP_CONVERT_RGB, 0);
    info.size = cv::Size2d(capture_.get(cv::CAP_PROP_FRAME_WIDTH), capture_.get(cv::CAP_PROP_FRAME_HEIGHT));
    first_ = next_picture(waits_at_the_start);
    cancel_.throw_if_cancelled();
    info.size = first_.size();
  }

  std::optional<Frame> read() override {
    if (next_ == 0) start_ = steady_seconds();
    const cv::Mat image = next_ == 0 ? std::exchange(first_, {}) : next_picture(waits_later);
    if (image.empty()) return std::nullopt;
    const double time = next_ == 0 ? 0 : steady_seconds() - start_;
    return Frame{image, next_++, time};
  }

 private:
  bool is_jpeg() const { return info.encoding == "MJPG" || info.encoding == "JPEG"; }
  bool is_nv() const { return info.encoding == "NV12" || info.encoding == "NV21"; }

  /// Returns the next undamaged picture, or an empty one if the wait is cancelled.
  cv::Mat next_picture(int waits) {
    for (int damaged = 0; damaged < most_damaged_in_a_row; ++damaged, ++info.damaged) {
      if (!wait_for_frame(waits)) return {};
      try {
        if (cv::Mat image = retrieve(); !image.empty()) return image;
      } catch (const std::exception&) {  // Some decoders throw on a damaged frame.
      }
    }
    fail("{} gives only damaged frames: try another mode or cable", info.name);
  }

  /// Returns false if the wait is cancelled. A signal ends a wait as a fault does, so one failure proves nothing.
  bool wait_for_frame(int waits) {
    const double asked = steady_seconds();
    for (int failed = 0; !cancel_.cancelled(); ++failed) {
      if (failed == waits) {
        if (next_ == 0) fail("{} gives no frames: another program may be using it", info.name);
        if (steady_seconds() - asked > 1.5) fail("{} stalled: it is connected, but gives no more frames", info.name);
        fail("{} stopped giving frames: it may have been unplugged", info.name);
      }
      if (capture_.grab()) return true;
    }
    return false;
  }

  /// Returns the grabbed picture, or an empty one if it is damaged.
  cv::Mat retrieve() {
    cv::Mat raw, image;
    if (!capture_.retrieve(raw) || raw.empty()) return {};
    if (is_jpeg()) return decode_jpeg({raw.ptr<char>(), raw.total()});
    if (!is_nv()) return raw;
    const cv::Mat planes = raw.reshape(1, 1).colRange(0, info.size.area() * 3 / 2).reshape(1, info.size.height * 3 / 2);
    cv::cvtColor(planes, image, info.encoding == "NV12" ? cv::COLOR_YUV2BGR_NV12 : cv::COLOR_YUV2BGR_NV21);
    return image;
  }

  /// A frame that lost its end on the way would decode, with stale or grey rows at the bottom.
  cv::Mat decode_jpeg(std::string bytes) {
    constexpr std::string_view end_mark = "\xff\xd9";
    // OpenCV 4.6 keeps the last frame's length for one that is up to three bytes longer, and so cuts off its mark.
    const bool as_long_as_the_last = whole_length_ == bytes.size();
    whole_length_ = 0;
    const bool marked = bytes.rfind(end_mark) != std::string::npos;
    if (!marked && !as_long_as_the_last) return {};
    whole_length_ = bytes.size();
    if (!marked) bytes += end_mark;
    return cv::imdecode(cv::Mat(1, static_cast<int>(bytes.size()), CV_8U, bytes.data()), cv::IMREAD_COLOR);
  }

  cv::VideoCapture capture_;
  CancelToken cancel_;
  cv::Mat first_;
  size_t whole_length_ = 0;  // This is the last frame's length, if that frame was whole.
  int64_t next_ = 0;
  double start_ = 0;
};

void set_mode(cv::VideoCapture& capture, const CameraMode& mode) {
  if (mode.fourcc != 0) capture.set(cv::CAP_PROP_FOURCC, mode.fourcc);
  capture.set(cv::CAP_PROP_FRAME_WIDTH, mode.size.width);
  capture.set(cv::CAP_PROP_FRAME_HEIGHT, mode.size.height);
  if (mode.fps > 0) capture.set(cv::CAP_PROP_FPS, mode.fps);
}

}  // namespace

std::unique_ptr<Source> open_camera(int number, const CameraMode& mode, const CancelToken& cancel) {
  require_camera(number);
  Camera camera{number, fmt::format("camera {}", number)};
  for (const Camera& listed : list_cameras()) {
    if (listed.number == number) camera = listed;
  }
#ifdef __APPLE__
  cv::VideoCapture capture(number, cv::CAP_AVFOUNDATION);
#else
  cv::VideoCapture capture(number, cv::CAP_V4L2);
#endif
  if (!capture.isOpened()) fail("{} can't be opened: another program may be using it", camera.name);
  // A remembered mode may be one that the camera no longer offers.
  const auto listed = std::ranges::find(camera.modes, mode);
  if (!camera.modes.empty()) set_mode(capture, listed != camera.modes.end() ? *listed : default_mode(camera.modes));
  capture.set(cv::CAP_PROP_BUFFERSIZE, 2);  // This bounds the lag of a reader that is slower than the camera.
  return std::make_unique<Capture>(camera, capture, cancel);
}

}  // namespace posescope
