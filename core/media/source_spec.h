#pragma once

#include <optional>
#include <string>

#include "base/files.h"
#include "base/series.h"
#include "frame/source_info.h"

namespace posescope {

/// `SourceSpec` is a source as the user names it: a camera's number, a stream's URL, a path, a numbered series, "-" or
/// "demo". It is parsed once, where the text enters the program.
struct SourceSpec {
  enum class Kind { camera, stream, pipe, series, folder, file, results };

  SourceSpec() = default;
  explicit SourceSpec(const std::string& text, double capture_rate = 0);
  SourceSpec(const char* literal) : SourceSpec(std::string(literal)) {}

  std::string text;
  Kind kind = Kind::file;
  int camera_number = 0;
  fs::path path;  // This is empty for a camera or a stream.
  std::optional<Series> series;
  double capture_rate = 0;                // The user says that the video was captured at this many frames a second.
  std::optional<SlowMotion> slow_motion;  // This overrides both that rate and the file's tag.

  /// Such a source has no end, and may come back after a fault.
  bool is_camera_or_stream() const { return kind == Kind::camera || kind == Kind::stream; }

  /// Returns the spec that gives this source the times of results that were made from it.
  SourceSpec timed_as(const SourceInfo& made) const {
    SourceSpec spec = *this;
    spec.slow_motion = made.slow_motion;
    return spec;
  }

  /// Tells whether there is anything of this name to try to open.
  bool exists() const;

  /// Returns the absolute path, or an empty one for the demo clip, which lies elsewhere in every installation.
  fs::path lasting_path() const;

  /// Returns the text without a URL's login and query, which must stay out of messages and result files.
  std::string shown_name() const;
};

}  // namespace posescope
