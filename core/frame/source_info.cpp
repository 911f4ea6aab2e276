#include "frame/source_info.h"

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

bool has_picture_extension(const fs::path& path) {
  static const std::set<std::string> known{".jpg",  ".jpeg", ".jpe", ".jfif", ".png",  ".webp", ".bmp", ".tif",
                                           ".tiff", ".ppm",  ".pgm", ".jp2",  ".heic", ".heif", ".avif"};
  return known.contains(extension_of(path));
}

}  // namespace posescope
