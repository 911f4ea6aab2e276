// This file reads videos that have an end and can wait: files, pipes, and files behind a URL.
#include <algorithm>

#include "base/input_file.h"
#include "base/limits.h"
#include "base/text.h"
#include "media/decoder.h"
#include "media/fingerprint.h"
#include "media/source.h"

namespace posescope {
namespace {

constexpr double usual_fps = 30;
constexpr int64_t short_way = 30;  // Up to this many frames are quicker to decode than to jump over.

/// A playlist in disguise must not reach the network.
Address address_of(const fs::path& path) { return {"file:" + path.string(), "file"}; }

class Video final : public Source {
 public:
  /// Only a video with a `file` to open again can seek.
  Video(std::unique_ptr<Decoder> decoder, SourceInfo known, std::optional<Address> file, Warn warn)
      : decoder_(std::move(decoder)),
        file_(std::move(file)),
        title_(known.files.empty() ? known.name : known.files[0].string()),
        warn_(std::move(warn)) {
    info = std::move(known);
    if (!info.files.empty()) watched_.emplace(info.files[0]);
    info.fps = decoder_->fps() > 0 ? decoder_->fps() : usual_fps;
    info.frames = decoder_->frames();
    if (!decoder_->decode()) fail("none of its frames can be decoded");
    first_stamp_ = decoder_->stamp();
    if (file_ && (decoder_->fps() == 0 || info.frames == 0) && stamps().size() > 1) {
      info.frames = std::ssize(stamps_);
      if (const double length = decoder_->seconds(stamps_.back() - stamps_.front()); decoder_->fps() == 0 && length > 0)
        info.fps = static_cast<double>(info.frames - 1) / length;
    }
    waiting_ = convert();
    info.size = waiting_->image.size();
    info.fingerprint = fingerprint_of(info, waiting_->image);
  }

  std::optional<Frame> read() override {
    if (waiting_) return std::exchange(waiting_, std::nullopt);
    return with_context(title_, [&]() -> std::optional<Frame> {
      if (decoder_->decode()) return convert();
      const bool incomplete = decoder_->incomplete(next_, time_);
      require_unchanged(incomplete);
      if (incomplete && !warned_of_end_) {
        warned_of_end_ = true;
        warn_(fmt::format("{}: the video is cut short or damaged; {} frames could be read", title_, next_));
      }
      if (next_ > 0) info.frames = next_;
      return std::nullopt;
    });
  }

  void seek(int64_t index) override {
    if (!file_) return;
    waiting_.reset();
    if (index > 0 && (index < next_ || index > next_ + short_way) && !stamps().empty()) {
      const int64_t nearest = std::min<int64_t>(index, std::ssize(stamps_) - 1);
      if (jump_to(nearest, stamps_[nearest])) return;
    }
    if (index < next_) reopen();
    while (next_ < index && decoder_->decode()) advance();
  }

  void seek_known(int64_t index, double time) override {
    if (!file_ || index == 0) return seek(index);
    const auto time_of = [&](int64_t stamp) { return decoder_->seconds(stamp - first_stamp_); };
    const auto found = std::ranges::lower_bound(stamps(), time - same_time, {}, time_of);
    if (found == stamps_.end() || time_of(*found) > time + same_time || !jump_to(index, *found)) seek(index);
  }

  void skip_to(double time) override {
    if (waiting_ && waiting_->time >= time - same_time) return;
    waiting_.reset();
    // Only decoding tells how many frames a damaged video has before this time, so that is done unless it takes long.
    constexpr double most_decoded_frames = 2000;
    if (file_ && (time - time_) * info.fps > most_decoded_frames && !stamps().empty()) {
      const auto after = std::ranges::lower_bound(
          stamps_, time - same_time, {}, [&](int64_t stamp) { return decoder_->seconds(stamp - first_stamp_); });
      seek(after - stamps_.begin() - 1);
      if (waiting_ && waiting_->time < time - same_time) waiting_.reset();
    }
    while (!waiting_ && decoder_->decode()) {
      advance();
      if (time_ >= time - same_time) waiting_ = present_frame();
    }
  }

  double tagged_capture_rate() override {
    const double rate = parse_number(decoder_->tag("com.android.capture.fps")).value_or(0);
    return rate > 0 && rate <= limits::capture_rate ? rate : 0;
  }

  double steady_fps() override {
    std::vector<double> intervals;
    for (size_t i = 1; file_ && i < stamps().size(); ++i)
      intervals.push_back(decoder_->seconds(stamps_[i] - stamps_[i - 1]));
    return steady_rate(std::move(intervals)).value_or(info.fps);
  }

 private:
  /// A video that was damaged all along has given what it has. One that broke off while it was read has not.
  void require_unchanged(bool incomplete) const {
    if (decoder_->broke_off()) fail("reading it broke off after {} frames", next_);
    if (!watched_ || !watched_->has_changed()) return;
    std::error_code gone;
    if (incomplete || fs::file_size(info.files[0], gone) < static_cast<uintmax_t>(watched_->size()))
      fail("it changed while it was read, after {} frames", next_);
  }

  void reopen() {
    decoder_ = std::make_unique<Decoder>(*file_);
    next_ = 0;
  }

  /// Returns the stamps of all frames in order, as the packets give them. The list is empty if the file has none.
  const std::vector<int64_t>& stamps() {
    if (listed_ || first_stamp_ == AV_NOPTS_VALUE) return stamps_;
    listed_ = true;
    Decoder lister(*file_);
    for (const ffmpeg::Owned<AVPacket> packet(av_packet_alloc()); lister.read(*packet);) {
      if (packet->pts == AV_NOPTS_VALUE) return stamps_ = {};
      if ((packet->flags & AV_PKT_FLAG_DISCARD) == 0 && packet->pts >= first_stamp_) stamps_.push_back(packet->pts);
    }
    std::ranges::sort(stamps_);
    return stamps_;
  }

  /// Makes the frame of this stamp the next, under this number. If that fails, it is back at the start.
  bool jump_to(int64_t index, int64_t stamp) {
    waiting_.reset();
    const bool moved = decoder_->rewind_to(stamp);
    while (moved && decoder_->decode() && decoder_->stamp() <= stamp) {
      if (decoder_->stamp() < stamp) continue;
      next_ = index;
      time_ = -1;
      waiting_ = convert();
      return true;
    }
    reopen();
    return false;
  }

  /// Counts the decoded frame. Times always increase, whatever the file says.
  void advance() {
    const int64_t stamp = decoder_->stamp();
    const double stated =
        stamp == AV_NOPTS_VALUE || first_stamp_ == AV_NOPTS_VALUE ? -1 : decoder_->seconds(stamp - first_stamp_);
    if (next_ == 0)
      time_ = 0;
    else if (stated > time_)
      time_ = stated;
    else
      time_ += 1 / info.fps;
    ++next_;
  }

  Frame present_frame() {
    if (decoder_->patched() && !warned_of_frame_) {
      warned_of_frame_ = true;
      warn_(fmt::format("{}: frame {} is damaged, so poses in it and soon after it may be wrong", title_, next_ - 1));
    }
    Frame frame{decoder_->picture(), next_ - 1, time_};
    watch_size(frame, warn_);
    return frame;
  }

  Frame convert() {
    advance();
    return present_frame();
  }

  std::unique_ptr<Decoder> decoder_;
  std::optional<Address> file_;
  std::optional<InputFile> watched_;  // The file is held open only to tell whether it changes.
  std::string title_;
  Warn warn_;
  std::vector<int64_t> stamps_;
  std::optional<Frame> waiting_;
  int64_t next_ = 0, first_stamp_ = 0;
  double time_ = 0;
  bool listed_ = false, warned_of_frame_ = false, warned_of_end_ = false;
};

}  // namespace

std::unique_ptr<Source> open_video(const fs::path& path, const Warn& warn) {
  const Address file = address_of(path);
  return with_context(path.string(), [&] {
    return std::make_unique<Video>(std::make_unique<Decoder>(file),
                                   SourceInfo{.name = path.filename().string(), .files = {path}}, file, warn);
  });
}

bool is_annotated(const fs::path& path) {
  constexpr size_t picture_header = 1024;  // So many bytes hold the comment of a PNG or JPEG that we wrote.
  try {
    if (!has_picture_extension(path)) return Decoder(address_of(path)).tag("comment") == annotated_comment;
    return InputFile(path).read(0, picture_header).find(annotated_comment) != std::string_view::npos;
  } catch (const Error&) {
    return false;  // Opening the file as a source will name the cause.
  }
}

std::unique_ptr<Source> play_once(std::unique_ptr<Decoder> decoder, const std::string& name, const Warn& warn) {
  return std::make_unique<Video>(std::move(decoder), SourceInfo{name, SourceKind::live}, std::nullopt, warn);
}

}  // namespace posescope
