#pragma once

#include <atomic>
#include <functional>
#include <opencv2/core/mat.hpp>
#include <vector>

#include "base/cancel.h"
#include "media/ffmpeg.h"
#include "media/source.h"

namespace posescope {

/// What FFmpeg is to open, and how.
struct Address {
  std::string url;
  std::string protocols{};  // the only ones that it may use, or "" for any
  double patience = 0;      // the seconds of silence that count as a stall, or 0
  CancelToken cancel{};
  std::shared_ptr<const int> pipe{};  // a descriptor to read in place of `url`
};

/// The video in a container, as upright pictures with square pixels. It goes straight through FFmpeg, because OpenCV
/// loses rotation, times, pixel aspect and changes of size. One thread may read packets while another decodes them.
class Decoder {
 public:
  explicit Decoder(Address address);
  Decoder(const Decoder&) = delete;

  /// It comes in real time, with no end in sight.
  bool endless() const { return endless_; }

  /// Whether the container says when each frame is due. If not, FFmpeg makes up 25 a second.
  bool timed() const;

  /// The container's, or "".
  std::string comment() const;

  /// As the container states them; 0 if it doesn't.
  double fps() const;
  int64_t frames() const;

  double seconds(int64_t ticks) const { return static_cast<double>(ticks) * av_q2d(stream_->time_base); }

  /// False at the end, which is what cancelling or stopping is to an endless stream. A stall throws.
  bool read(AVPacket& packet);
  void stop_reading() { stopped_ = true; }

  /// Goes back to a key frame at or before this stamp.
  bool rewind_to(int64_t stamp);

  /// Moves on to the next frame, taking packets from `next`. False at the end.
  bool decode(const std::function<bool(AVPacket&)>& next);
  bool decode() {
    return decode([this](AVPacket& packet) { return read(packet); });
  }

  // Of that frame.
  int64_t stamp() const { return frame_->best_effort_timestamp; }
  bool patched() const { return frame_->decode_error_flags != 0 || (frame_->flags & AV_FRAME_FLAG_CORRUPT) != 0; }
  cv::Mat picture();

  /// The packets so far that could not be decoded.
  int64_t rejected() const { return rejected_; }

  /// At the end: whether the disk or the connection failed.
  bool broke_off() const;

  /// At the end: whether something was unreadable, or less came than the container promised.
  bool incomplete(int64_t frames_read, double last_time) const;

 private:
  void open_container();
  int read_pipe(uint8_t* bytes, int most) const;
  double length() const;
  double promised_end() const;

  Address address_;
  std::atomic<double> deadline_ = 0;
  std::atomic<bool> stopped_ = false;
  ffmpeg::Owned<AVIOContext> pipe_;  // outlives the file that reads from it
  ffmpeg::Owned<AVFormatContext> file_;
  AVStream* stream_ = nullptr;
  ffmpeg::Owned<AVCodecContext> codec_;
  ffmpeg::Owned<AVPacket> packet_{av_packet_alloc()};
  ffmpeg::Owned<AVFrame> frame_{av_frame_alloc()};
  ffmpeg::Owned<SwsContext> scaler_;
  std::vector<int32_t> display_matrix_;
  bool endless_ = false, unreadable_ = false;
  int64_t rejected_ = 0;
  double furthest_ = 0;  // the end of the latest packet of any stream
};

/// As a source that is read once, at the reader's own pace.
std::unique_ptr<Source> play_once(std::unique_ptr<Decoder> decoder, const std::string& name, const Warn& warn);

}  // namespace posescope
