#pragma once

#include <opencv2/core.hpp>
#include <string>
#include <vector>

#include "base/files.h"

namespace posescope {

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

bool has_picture_extension(const fs::path& path);

/// Fails past the limit on pixels.
void check_picture_size(int64_t width, int64_t height);

}  // namespace posescope
