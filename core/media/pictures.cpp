#include <opencv2/imgcodecs.hpp>

#include "base/error.h"
#include "base/input_file.h"
#include "base/limits.h"
#include "media/fingerprint.h"
#include "media/heif.h"
#include "media/source.h"

namespace posescope {
namespace {

constexpr double series_fps = 30;

bool has_more_frames(const fs::path& path) {
  const std::string start = read_file_start(path);
  const bool tiff = start.starts_with("II*") || start.starts_with("MM");
  return is_animation(start) || (tiff && cv::imcount(path) > 1);
}

/// A WebP's extended header has a flag for animation.
bool is_animated_webp(std::string_view file) {
  return file.size() > 20 && file.starts_with("RIFF") && file.substr(8, 8) == "WEBPVP8X" && (file[20] & 2) != 0;
}

class Pictures final : public Source {
 public:
  Pictures(std::string name, std::vector<fs::path> files, SourceKind kind, Warn warn) : warn_(std::move(warn)) {
    info = {.name = std::move(name),
            .kind = kind,
            .fps = kind == SourceKind::video ? series_fps : 0,
            .files = std::move(files)};
    info.frames = std::ssize(info.files);
    first_ = decode_next();
    if (!first_) fail("{}: none of its pictures can be read", info.name);
    info.size = first_->image.size();
    info.fingerprint = fingerprint_of(info, first_->image);
  }

  std::optional<Frame> read() override { return first_ ? std::exchange(first_, std::nullopt) : decode_next(); }

  void seek(int64_t index) override {
    first_.reset();
    next_ = index;
  }

  void skip_to(double time) override {
    const auto index = static_cast<int64_t>(std::min(time * info.fps, static_cast<double>(info.frames)));
    if (index >= next_) seek(index);
  }

 private:
  /// A broken picture leaves the list, so that frame numbers have no holes.
  std::optional<Frame> decode_next() {
    while (next_ < info.frames) {
      const fs::path path = info.files[next_];
      try {
        Frame frame{read_picture(path),       next_, info.fps > 0 ? static_cast<double>(next_) / info.fps : 0,
                    path.filename().string(), 0,     info.kind == SourceKind::pictures};
        if (has_more_frames(path)) warn_(fmt::format("{}: only the first of its frames is used", path.string()));
        ++next_;
        return frame;
      } catch (const Error& error) {
        // A picture that has gone since it was listed is no broken one: the source itself has changed.
        if (info.frames == 1 || !fs::exists(fs::symlink_status(path))) throw;
        warn_(fmt::format("{}; skipped", error.what()));
        info.files.erase(info.files.begin() + next_);
        --info.frames;
      }
    }
    return std::nullopt;
  }

  Warn warn_;
  int64_t next_ = 0;
  std::optional<Frame> first_;
};

}  // namespace

bool is_animation(std::string_view file) {
  if (!file.starts_with("\x89PNG")) return file.starts_with("GIF8");
  const auto number_at = [&](size_t place) {
    size_t number = 0;
    for (const char byte : file.substr(place, 4)) number = number << 8 | static_cast<uint8_t>(byte);
    return number;
  };
  // A chunk is its length, its type, its data and a checksum. That of an animation begins with the count of frames.
  for (size_t chunk = 8; chunk + 12 <= file.size() && file.substr(chunk + 4, 4) != "IDAT";
       chunk += 12 + number_at(chunk)) {
    if (file.substr(chunk + 4, 4) == "acTL") return number_at(chunk + 8) > 1;
  }
  return false;
}

cv::Mat read_picture(const fs::path& path) {
  const Bytes file = read_file(path, limits::file_bytes);
  return with_context(path.string(), [&] {
    if (is_animated_webp(file.view)) fail("an animated WebP can't be decoded here; convert it to GIF or MP4");
    if (is_heif(file.view)) return decode_heif(file.view);
    cv::Mat image;
    try {
      image = cv::imdecode(
          cv::_InputArray(reinterpret_cast<const uchar*>(file.view.data()), static_cast<int>(file.view.size())),
          cv::IMREAD_COLOR);
    } catch (const cv::Exception& error) {
      fail("the picture is too large or damaged ({})", error.err);
    }

    if (!image.empty()) return image;
    fail_as_foreign(file.view, "a picture that can be decoded; it may be damaged");
  });
}

std::unique_ptr<Source> open_pictures(std::string name, std::vector<fs::path> files, SourceKind kind,
                                      const Warn& warn) {
  return std::make_unique<Pictures>(std::move(name), std::move(files), kind, warn);
}

}  // namespace posescope
