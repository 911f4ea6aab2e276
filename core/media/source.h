#pragma once

#include <opencv2/core/mat.hpp>
#include <optional>
#include <span>
#include <utility>

#include "base/callbacks.h"
#include "base/cancel.h"
#include "base/files.h"

namespace posescope {

struct Frame {
  cv::Mat image;  // BGR, upright, with square pixels. Never written to once it is in a frame
  int64_t index = 0;
  double time = 0;
  std::string file;        // for a picture
  double captured = 0;     // on the engine's clock
  bool still = false;      // it has nothing to do with the frames around it
  cv::Size stated_size{};  // where saved results stand in for the image

  cv::Size size() const { return image.empty() ? stated_size : image.size(); }
};

/// Times that differ by less are those of one frame. Files round them.
constexpr double same_time = 5e-5;

enum class SourceKind {
  video,
  pictures,
  live,  // it can be read only once: a camera, stream or pipe
};

struct SourceInfo {
  std::string name;
  SourceKind kind = SourceKind::video;
  cv::Size size;
  double fps = 0;
  int64_t frames = 0;           // 0 if unknown
  std::string encoding;         // of a camera's mode
  std::vector<fs::path> files;  // those that it reads
  int64_t damaged = 0;          // frames of a camera or stream that were skipped so far
  bool real_time = false;       // it goes on whether or not it is read
  std::string camera_id{};
};

/// "3 damaged frames skipped"
std::string describe_damage(const SourceInfo& source);

class Source {
 public:
  virtual ~Source() = default;

  SourceInfo info;

  /// Nothing at the end. A camera that fails throws.
  virtual std::optional<Frame> read() = 0;

  /// Makes this frame the next one read. Live sources ignore it.
  virtual void seek(int64_t /*index*/) {}

  /// The same, for a frame whose time is known. In a video with frames that can't be decoded, only this is exact.
  virtual void seek_known(int64_t index, double /*time*/) { seek(index); }

  /// Goes forward to, or to before, the first frame from this time on.
  virtual void skip_to(double /*time*/) {}

 protected:
  /// Warns of the first frame whose size is not the source's.
  void watch_size(const Frame& frame, const Warn& warn);

 private:
  bool resized_ = false;
};

struct CameraMode {
  cv::Size size;  // empty for the camera's best up to 720p
  double fps = 0;
  bool mjpg = false;
  int fourcc = 0;  // the pixel format that gives this size and rate; 0 leaves that to OpenCV

  /// As a user tells modes apart, and as the settings store them.
  bool operator==(const CameraMode& other) const {
    return size == other.size && fps == other.fps && mjpg == other.mjpg;
  }
};

/// A camera's number, a video, a picture, a folder, a numbered series, a URL, a pipe, "-" or "demo". Cancelling ends a
/// live source's wait for a frame, as if it were its last.
std::unique_ptr<Source> open_source(const std::string& name, const Warn& warn, const CameraMode& mode = {},
                                    const CancelToken& cancel = {});

/// Whether the name is that of a camera or a stream, which may come back after a fault.
bool is_live(const std::string& name);

/// Whether there is anything of this name to open.
bool names_a_source(const std::string& name);

std::unique_ptr<Source> open_video(const fs::path& path, const Warn& warn);
std::unique_ptr<Source> open_pictures(std::string name, std::vector<fs::path> files, SourceKind kind, const Warn& warn);
std::unique_ptr<Source> open_camera(int number, const CameraMode& mode, const CancelToken& cancel);
std::unique_ptr<Source> open_stream(const std::string& url, const Warn& warn, const CancelToken& cancel);
std::unique_ptr<Source> open_pipe(const fs::path& path, const Warn& warn, const CancelToken& cancel);

/// A URL's login and query stay out of messages and result files.
std::string without_secrets(const std::string& url);

bool has_picture_extension(const fs::path& path);
cv::Mat read_picture(const fs::path& path);

/// The comment in the pictures and videos on which we have drawn.
constexpr const char* annotated_comment = "annotated by posescope";

/// Whether a file has that comment, and so is no clean source for saved results.
bool is_annotated(const fs::path& path);

/// A GIF, or a PNG with several frames.
bool is_animation(std::string_view file);

/// Fails past the limit on pixels.
void check_picture_size(int64_t width, int64_t height);

}  // namespace posescope
