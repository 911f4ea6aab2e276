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

cv::Mat decode(std::string_view file) {
  try {
    return cv::imdecode(cv::_InputArray(reinterpret_cast<const uchar*>(file.data()), static_cast<int>(file.size())),
                        cv::IMREAD_COLOR);
  } catch (const cv::Exception& error) {
    fail("the picture is too large or damaged ({})", error.err);
  }
}

/// OpenCV makes up the rows that a JPEG lacks, and says nothing. A missing end mark alone proves little, since some
/// cameras leave it out or put more after it. But a whole picture does not depend on the bytes that follow its file.
cv::Mat decode_jpeg(std::string_view file) {
  const std::string end_mark = "\xff\xd9";
  const std::string_view data = file.substr(0, file.find_last_not_of('\0') + 1);  // A download may reserve its room.
  if (data.ends_with(end_mark)) return decode(data);
  cv::Mat ended = decode(std::string(data) + end_mark);
  if (ended.empty()) return ended;
  const cv::Mat continued = decode(std::string(data) + std::string(4096, '\x55') + end_mark);
  if (continued.size() != ended.size() || cv::norm(ended, continued, cv::NORM_INF) > 0)
    fail("the picture is cut short");
  return ended;
}

class Pictures final : public Source {
 public:
  Pictures(std::string name, std::vector<fs::path> files, std::vector<double> times, Warn warn)
      : times_(std::move(times)), warn_(std::move(warn)) {
    info = {.name = std::move(name),
            .kind = times_.empty() ? SourceKind::pictures : SourceKind::video,
            .fps = times_.empty() ? 0 : series_fps,
            .files = std::move(files)};
    times_.resize(info.files.size());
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
    const int64_t index = std::ranges::lower_bound(times_, time - same_time) - times_.begin();
    if (index >= next_) seek(index);
  }

 private:
  /// A broken picture leaves the list, so that frame numbers have no holes.
  std::optional<Frame> decode_next() {
    while (next_ < info.frames) {
      const fs::path path = info.files[next_];
      try {
        Frame frame{read_picture(path),       next_, times_[next_],
                    path.filename().string(), 0,     info.kind == SourceKind::pictures};
        if (has_more_frames(path)) warn_(fmt::format("{}: only the first of its frames is used", path.string()));
        ++next_;
        return frame;
      } catch (const Error& error) {
        // A picture that has gone since it was listed is no broken one: the source itself has changed.
        if (info.frames == 1 || !fs::exists(fs::symlink_status(path))) throw;
        warn_(fmt::format("{}; skipped", error.what()));
        info.files.erase(info.files.begin() + next_);
        times_.erase(times_.begin() + next_);
        --info.frames;
      }
    }
    return std::nullopt;
  }

  std::vector<double> times_;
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
    cv::Mat image = file.view.starts_with("\xff\xd8") ? decode_jpeg(file.view) : decode(file.view);
    if (image.empty()) fail_as_foreign(file.view, "a picture that can be decoded; it may be damaged");
    return image;
  });
}

std::unique_ptr<Source> open_pictures(std::string name, std::vector<fs::path> files, const Warn& warn) {
  return std::make_unique<Pictures>(std::move(name), std::move(files), std::vector<double>(), warn);
}

std::unique_ptr<Source> open_series(std::string name, const Series& series, const Warn& warn) {
  const std::vector<int64_t> numbers = series.numbers();
  if (numbers.empty()) fail("{}: no file of this numbered series exists", series.file(0).string());
  std::vector<fs::path> files;
  std::vector<double> times;
  for (const int64_t number : numbers) {
    files.push_back(series.file(number));
    times.push_back(static_cast<double>(number - numbers[0]) / series_fps);
  }
  return std::make_unique<Pictures>(std::move(name), std::move(files), std::move(times), warn);
}

}  // namespace posescope
