#pragma once

#include <atomic>
#include <functional>
#include <opencv2/core/mat.hpp>
#include <vector>

#include "base/cancel.h"
#include "media/filter.h"
#include "media/source.h"

namespace posescope {

/// Says what FFmpeg is to open, and how.
struct Address {
  std::string url;
  std::string protocols{};  // FFmpeg may use only these protocols, or any if this is "".
  double patience = 0;      // This many seconds of silence count as a stall. With 0, none does.
  CancelToken cancel{};
  std::shared_ptr<const int> pipe{};  // If this descriptor is set, it is read in place of `url`.
};

/// Decodes the video in a container, as upright, progressive pictures with square pixels and ordinary colours. It goes
/// straight through FFmpeg, because OpenCV loses rotation, times, pixel aspect and changes of size. One thread may read
/// packets while another decodes them.
class Decoder {
 public:
  explicit Decoder(Address address);
  Decoder(const Decoder&) = delete;

  /// Tells whether the video comes in real time, with no end in sight.
  bool endless() const { return endless_; }

  /// Tells whether the container says when each frame is due. If not, FFmpeg makes up 25 a second.
  bool timed() const;

  /// Returns one of the container's tags, or "".
  std::string tag(const char* name) const;

  /// These are as the container states them, or 0 if it doesn't.
  double fps() const;
  int64_t frames() const;

  double seconds(int64_t ticks) const { return static_cast<double>(ticks) * av_q2d(stream_->time_base); }

  /// Reads the video's next packet, and returns false at the end. Cancelling or stopping ends an endless stream, and a
  /// stall throws.
  bool read(AVPacket& packet);
  void stop_reading() { stopped_ = true; }

  /// Goes back to a key frame at or before this stamp.
  bool rewind_to(int64_t stamp);

  /// Moves on to the next frame, taking packets from `next`. Returns false at the end.
  bool decode(const std::function<bool(AVPacket&)>& next);
  bool decode() {
    return decode([this](AVPacket& packet) { return read(packet); });
  }

  // These describe the frame that was decoded last.
  int64_t stamp() const { return frame_->best_effort_timestamp; }
  bool patched() const { return frame_->decode_error_flags != 0 || (frame_->flags & AV_FRAME_FLAG_CORRUPT) != 0; }
  cv::Mat picture();

  /// Counts the packets so far that could not be decoded.
  int64_t rejected() const { return rejected_; }

  /// Tells at the end whether the disk or the connection failed.
  bool broke_off() const;

  /// Tells at the end whether something was unreadable, or less came than the container promised.
  bool incomplete(int64_t frames_read, double last_time) const;

 private:
  void open_container();
  int read_pipe(uint8_t* bytes, int most) const;
  bool receive(const std::function<bool(AVPacket&)>& next);
  void scale_into(int width, AVPixelFormat format, uint8_t* const* planes, const int* strides);
  ffmpeg::Owned<AVFrame> as_ten_bit(int width);
  cv::Mat unused_image(cv::Size size);
  double length() const;
  double promised_end() const;

  Address address_;
  std::atomic<double> deadline_ = 0;
  std::atomic<bool> stopped_ = false;
  ffmpeg::Owned<AVIOContext> pipe_;  // The pipe outlives the file that reads from it.
  ffmpeg::Owned<AVFormatContext> file_;
  AVStream* stream_ = nullptr;
  ffmpeg::Owned<AVCodecContext> codec_;
  ffmpeg::Owned<AVPacket> packet_{av_packet_alloc()};
  ffmpeg::Owned<AVFrame> received_{av_frame_alloc()};  // This is empty unless it still has to become `frame_`.
  ffmpeg::Owned<AVFrame> frame_{av_frame_alloc()};
  std::optional<Filter> deinterlacer_;
  ffmpeg::Owned<SwsContext> scaler_;
  std::vector<cv::Mat> recent_images_;
  std::vector<int32_t> display_matrix_;
  bool endless_ = false, unreadable_ = false;
  int64_t rejected_ = 0;
  double furthest_ = 0;  // This is the end of the latest packet of any stream.
};

/// Makes the decoder a source that is read once, at the reader's own pace.
std::unique_ptr<Source> play_once(std::unique_ptr<Decoder> decoder, const std::string& name, const Warn& warn);

}  // namespace posescope
