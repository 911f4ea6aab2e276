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

bool has_picture_extension(const fs::path& path) {
  static const std::set<std::string> known{".jpg",  ".jpeg", ".jpe", ".jfif", ".png",  ".webp", ".bmp", ".tif",
                                           ".tiff", ".ppm",  ".pgm", ".jp2",  ".heic", ".heif", ".avif"};
  return known.contains(extension_of(path));
}

}  // namespace posescope
