#include "media/source.h"

#include <algorithm>
#include <opencv2/imgcodecs.hpp>

#include "base/error.h"
#include "base/input_file.h"
#include "base/limits.h"
#include "base/series.h"
#include "base/text.h"
#include "media/slow_motion.h"

namespace posescope {
namespace {

std::vector<fs::path> pictures_in(const fs::path& folder, const Warn& warn) {
  const FolderContents contents(folder);
  if (!contents.videos.empty()) {
    const std::string advice = fmt::format("name each as a source, as in {}*{}", (folder / "").string(),
                                           contents.videos[0].extension().string());
    if (contents.pictures.empty()) fail("{}: the folder has videos, but no pictures; {}", folder.string(), advice);
    warn(fmt::format("{}: only its pictures are read. For its videos, {}", folder.string(), advice));
  }
  if (contents.pictures.empty()) fail("{}: the folder has no pictures", folder.string());
  return contents.pictures;
}

std::unique_ptr<Source> open_files(const SourceSpec& spec, const Warn& warn) {
  const fs::path& path = spec.path;
  const std::string title = last_name(fs::absolute(path).lexically_normal());
  if (spec.series) return open_series(title, *spec.series, warn);
  if (spec.kind == SourceSpec::Kind::folder) return open_pictures(title, pictures_in(path, warn), warn);
  if (!is_animation(read_file_start(path)) && (has_picture_extension(path) || cv::haveImageReader(path)))
    return open_pictures(title, {path}, warn);
  return open_video(path, warn);
}

std::unique_ptr<Source> open_as_it_plays(const SourceSpec& spec, const Warn& warn, const CameraMode& mode,
                                         const CancelToken& cancel) {
  using Kind = SourceSpec::Kind;
  if (spec.kind == Kind::camera) return open_camera(spec.camera_number, mode, cancel);
  if (spec.kind == Kind::stream) return open_stream(spec, warn, cancel);
  if (spec.kind == Kind::pipe) return open_pipe(spec.path, warn, cancel);
  std::unique_ptr<Source> source = open_files(spec, warn);
  source->info.path = spec.lasting_path();
  return source;
}

}  // namespace

FolderContents::FolderContents(const fs::path& folder) {
  std::error_code error;
  std::vector<fs::path> files(fs::directory_iterator(folder, error), {});
  if (error) fail("{}: {}", folder.string(), error.message());
  std::ranges::sort(files, natural_less, [](const fs::path& file) -> const std::string& { return file.native(); });
  for (const fs::path& file : files) {
    if (file.filename().string().starts_with('.')) continue;
    if (has_picture_extension(file))
      pictures.push_back(file);
    else if (has_video_extension(file) && !is_annotated(file))
      videos.push_back(file);
    else
      others.push_back(file);
  }
}

void Source::watch_size(const Frame& frame, const Warn& warn) {
  const cv::Size size = frame.image.size();
  if (info.size.empty() || size == info.size || resized_) return;
  resized_ = true;
  warn(fmt::format("{}: the size changes from {}×{} to {}×{} at frame {}; joints are in each frame's own pixels",
                   info.name, info.size.width, info.size.height, size.width, size.height, frame.index));
}

std::unique_ptr<Source> open_source(const SourceSpec& spec, const Warn& warn, const CameraMode& mode,
                                    const CancelToken& cancel) {
  return in_real_seconds(open_as_it_plays(spec, warn, mode, cancel), spec);
}

}  // namespace posescope
