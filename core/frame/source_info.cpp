#include "frame/source_info.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "base/error.h"
#include "base/limits.h"

namespace posescope {

void check_picture_size(int64_t width, int64_t height) {
  if (width * height > limits::picture_pixels)
    fail("{}×{} is past the limit of {} megapixels", width, height, limits::picture_pixels / 1'000'000);
}

std::string describe_damage(const SourceInfo& source) {
  return fmt::format("{} damaged frame{} skipped", source.damaged, source.damaged == 1 ? "" : "s");
}

std::string describe_slow_motion(const SourceInfo& source) {
  if (source.slow_motion.origin == SlowMotion::Origin::none) return "";
  return fmt::format("real seconds at {:.4g} fps, {}", source.fps,
                     source.slow_motion.origin == SlowMotion::Origin::tag ? "from the file's tag" : "as you gave it");
}

void require_capture_rate_applies(const SourceInfo& source) {
  if (source.real_time || source.kind == SourceKind::pictures || source.fps <= 0)
    fail("{}: only a video that was recorded has a capture rate", source.name);
}

std::optional<double> steady_rate(std::vector<double> intervals) {
  if (intervals.empty()) return std::nullopt;
  std::ranges::sort(intervals);
  // The mean of the intervals near the median evens out the rounding of the stamps.
  const double median = intervals[intervals.size() / 2];
  std::erase_if(intervals, [&](double interval) { return std::abs(interval - median) > median / 2 + 1e-6; });
  const double seconds = std::reduce(intervals.begin(), intervals.end());
  if (!(seconds > 0)) return std::nullopt;
  return static_cast<double>(intervals.size()) / seconds;
}

bool has_video_extension(const fs::path& path) {
  static const std::set<std::string> known{".3g2",  ".3gp",  ".apng", ".asf",  ".avi", ".dv",    ".flv",  ".gif",
                                           ".h264", ".hevc", ".m2t",  ".m2ts", ".m4v", ".mjpeg", ".mjpg", ".mkv",
                                           ".mod",  ".mov",  ".mp4",  ".mpeg", ".mpg", ".mts",   ".mxf",  ".ogv",
                                           ".qt",   ".ts",   ".vob",  ".webm", ".wmv", ".y4m"};
  return known.contains(extension_of(path));
}

bool has_picture_extension(const fs::path& path) {
  static const std::set<std::string> known{".jpg",  ".jpeg", ".jpe", ".jfif", ".png",  ".webp", ".bmp", ".tif",
                                           ".tiff", ".ppm",  ".pgm", ".jp2",  ".heic", ".heif", ".avif"};
  return known.contains(extension_of(path));
}

}  // namespace posescope
