#pragma once

#include <opencv2/core/mat.hpp>
#include <optional>
#include <span>
#include <utility>

#include "base/callbacks.h"
#include "base/cancel.h"
#include "base/files.h"
#include "frame/frame.h"
#include "frame/source_info.h"
#include "media/source_spec.h"

namespace posescope {

class Source {
 public:
  virtual ~Source() = default;

  SourceInfo info;

  /// Returns the next frame, or nothing at the end. A camera that fails throws.
  virtual std::optional<Frame> read() = 0;

  /// Makes this frame the next one read. Live sources ignore it.
  virtual void seek(int64_t /*index*/) {}

  /// Seeks a frame whose time is known. In a video with frames that can't be decoded, only this is exact.
  virtual void seek_known(int64_t index, double /*time*/) { seek(index); }

  /// Goes forward to, or to before, the first frame from this time on.
  virtual void skip_to(double /*time*/) {}

  /// Tells whether the next frame should be read on another thread meanwhile. A camera's would only grow old.
  virtual bool gains_by_reading_ahead() const { return info.kind != SourceKind::live; }

  /// Returns the rate that the camera noted in the file, or 0.
  virtual double tagged_capture_rate() { return 0; }

  /// Returns the rate at which most frames follow each other, whatever was dropped between them.
  virtual double steady_fps() { return info.fps; }

 protected:
  /// Warns of the first frame whose size is not the source's.
  void watch_size(const Frame& frame, const Warn& warn);

 private:
  bool resized_ = false;
};

struct CameraMode {
  cv::Size size;  // An empty size stands for the camera's best up to 720p.
  double fps = 0;
  bool mjpg = false;
  int fourcc = 0;  // This pixel format gives the size and rate. With 0, OpenCV chooses it.

  /// Modes are compared as a user tells them apart, and as the settings store them.
  bool operator==(const CameraMode& other) const {
    return size == other.size && fps == other.fps && mjpg == other.mjpg;
  }
};

/// Opens any kind of source. Cancelling ends a live source's wait for a frame, as if it had ended.
std::unique_ptr<Source> open_source(const SourceSpec& spec, const Warn& warn, const CameraMode& mode = {},
                                    const CancelToken& cancel = {});

std::unique_ptr<Source> open_video(const fs::path& path, const Warn& warn);
std::unique_ptr<Source> open_pictures(std::string name, std::vector<fs::path> files, const Warn& warn);
/// A picture's number gives its time, so one that is missing leaves a gap.
std::unique_ptr<Source> open_series(std::string name, const Series& series, const Warn& warn);
std::unique_ptr<Source> open_camera(int number, const CameraMode& mode, const CancelToken& cancel);
std::unique_ptr<Source> open_stream(const SourceSpec& spec, const Warn& warn, const CancelToken& cancel,
                                    const Clock& clock = steady_seconds);
std::unique_ptr<Source> open_pipe(const fs::path& path, const Warn& warn, const CancelToken& cancel);

/// Keeps reading a camera or stream on a thread of its own, and gives only its newest frame at each read.
std::unique_ptr<Source> newest_frames(std::unique_ptr<Source> live);

/// Holds a folder's files in natural order, less those that are hidden.
struct FolderContents {
  explicit FolderContents(const fs::path& folder);

  std::vector<fs::path> pictures, videos, others;  // A video that posescope drew is among the others.
};

cv::Mat read_picture(const fs::path& path);

/// The pictures and videos on which we have drawn carry this comment.
constexpr const char* annotated_comment = "annotated by posescope";

/// Tells whether a file has that comment, and so is no clean source for saved results.
bool is_annotated(const fs::path& path);

/// Tells whether a file's first bytes are those of a GIF, or of a PNG with several frames.
bool is_animation(std::string_view file);

}  // namespace posescope
