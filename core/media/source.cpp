#include "media/source.h"

#include <algorithm>
#include <opencv2/imgcodecs.hpp>

#include "base/error.h"
#include "base/limits.h"
#include "base/series.h"
#include "base/text.h"

namespace posescope {
namespace {

bool is_number(const std::string& name) {
  return !name.empty() && name.size() < 5 && name.find_first_not_of("0123456789") == std::string::npos;
}

bool on_disk(const std::string& name) {
  std::error_code ignored;
  return fs::exists(name, ignored);
}

std::vector<fs::path> pictures_in(const fs::path& folder) {
  std::error_code error;
  std::vector<fs::path> files;
  for (const auto& entry : fs::directory_iterator(folder, error)) {
    if (!entry.path().filename().string().starts_with('.') && has_picture_extension(entry.path()))
      files.push_back(entry.path());
  }
  if (files.empty()) fail("{}: {}", folder.string(), error ? error.message() : "the folder has no pictures");
  std::ranges::sort(files, natural_less, [](const fs::path& file) -> const std::string& { return file.native(); });
  return files;
}

}  // namespace

bool is_live(const std::string& name) {
  return (is_number(name) || name.find("://") != std::string::npos) && !on_disk(name);
}

bool names_a_source(const std::string& name) {
  std::error_code ignored;
  const std::optional<Series> series = Series::parse(name);
  return is_live(name) || name == "demo" || name == "-" || fs::exists(fs::symlink_status(name, ignored)) ||
         (series && !series->numbers().empty());
}

void Source::watch_size(const Frame& frame, const Warn& warn) {
  const cv::Size size = frame.image.size();
  if (info.size.empty() || size == info.size || std::exchange(resized_, true)) return;
  warn(fmt::format("{}: the size changes from {}×{} to {}×{} at frame {}; joints are in each frame's own pixels",
                   info.name, info.size.width, info.size.height, size.width, size.height, frame.index));
}

std::unique_ptr<Source> open_source(const std::string& name, const Warn& warn, const CameraMode& mode,
                                    const CancelToken& cancel) {
  if (is_live(name))
    return is_number(name) ? open_camera(std::stoi(name), mode, cancel) : open_stream(name, warn, cancel);
  const fs::path path = name == "-"                        ? "/dev/stdin"
                        : name == "demo" && !on_disk(name) ? data_folder() / "demo.mp4"
                                                           : fs::path(name);
  if (on_disk(path) && (fs::is_fifo(path) || fs::is_socket(path))) return open_pipe(path, warn, cancel);
  const std::string title = last_name(fs::absolute(path).lexically_normal());
  if (const auto series = Series::parse(path)) {
    const std::vector<fs::path> files = series->files();
    if (files.empty()) fail("{}: no file of this numbered series exists", series->file(0).string());
    return open_pictures(title, files, SourceKind::video, warn);
  }
  if (on_disk(path) && fs::is_directory(path))
    return open_pictures(title, pictures_in(path), SourceKind::pictures, warn);
  const Bytes file = map_file(path);  // names the cause if it is missing, empty or unreadable
  if (!is_animation(file.view) && (has_picture_extension(path) || cv::haveImageReader(path)))
    return open_pictures(title, {path}, SourceKind::pictures, warn);
  return open_video(path, warn);
}

}  // namespace posescope
