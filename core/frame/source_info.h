#pragma once

#include <opencv2/core.hpp>
#include <optional>
#include <string>
#include <vector>

#include "base/files.h"

namespace posescope {

enum class SourceKind {
  video,
  pictures,
  live,  // A camera, a stream or a pipe can be read only once.
};

/// A fingerprint tells a source's file from other files. All of it is cheap to take.
struct Fingerprint {
  std::string digest;  // This is `digest_of` the video, or of the first picture. It is empty for a live source.
  int64_t frames = 0;  // The file states this many frames.
  std::vector<uint8_t> thumbnail;  // This is the first frame, as 8×8 levels of grey.
};

/// A video in slow motion plays for longer than it took. All times are real seconds, and only playing uses the factor.
struct SlowMotion {
  enum class Origin { none, tag, user };

  double factor = 1;
  Origin origin = Origin::none;  // This says who gave the rate at which the video was captured.

  bool operator==(const SlowMotion&) const = default;
};

struct SourceInfo {
  std::string name;
  SourceKind kind = SourceKind::video;
  cv::Size size;
  double fps = 0;
  int64_t frames = 0;           // The count is 0 if it is unknown.
  std::string encoding;         // This is the pixel format of a camera's mode.
  std::vector<fs::path> files;  // The source reads these files.
  int64_t damaged = 0;          // This many frames of a camera or stream were skipped so far.
  bool real_time = false;       // The source goes on whether or not it is read.
  std::string camera_id{};
  fs::path path{};  // The source can be opened again at this absolute path, if it has one.
  Fingerprint fingerprint{};
  SlowMotion slow_motion{};

  double played_fps() const { return fps / slow_motion.factor; }
};

/// Returns the description of a file that is still to be written from a source's frames.
inline SourceInfo made_from(SourceInfo source, const fs::path& file, cv::Size size) {
  source.name = file.filename().string();
  source.size = size;
  source.fingerprint = {};
  source.slow_motion = {};
  return source;
}

/// Returns a text like "3 damaged frames skipped".
std::string describe_damage(const SourceInfo& source);

/// Returns a text like "real seconds at 240 fps, from the file's tag", or "" for a source that plays at its true speed.
std::string describe_slow_motion(const SourceInfo& source);

/// Fails for a source that has no rate, or whose times are those of the clock.
void require_capture_rate_applies(const SourceInfo& source);

/// Returns the rate at which most frames follow each other, whatever was dropped between them.
std::optional<double> steady_rate(std::vector<double> intervals);

bool has_video_extension(const fs::path& path);
bool has_picture_extension(const fs::path& path);

/// Fails past the limit on pixels.
void check_picture_size(int64_t width, int64_t height);

}  // namespace posescope
