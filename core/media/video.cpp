// Video files go straight through FFmpeg, because OpenCV loses their rotation, times and pixel aspect.
#include <algorithm>
#include <opencv2/core.hpp>

#include "base/limits.h"
#include "media/ffmpeg.h"
#include "media/source.h"
extern "C" {
#include <libavutil/display.h>
}

namespace posescope {
namespace {

using ffmpeg::check;
using ffmpeg::Owned;

const int32_t* display_matrix(const AVStream& stream) {
#if LIBAVFORMAT_VERSION_MAJOR >= 61
  const AVPacketSideData* side = av_packet_side_data_get(
      stream.codecpar->coded_side_data, stream.codecpar->nb_coded_side_data, AV_PKT_DATA_DISPLAYMATRIX);
  return side != nullptr ? reinterpret_cast<const int32_t*>(side->data) : nullptr;
#else
  return reinterpret_cast<const int32_t*>(av_stream_get_side_data(&stream, AV_PKT_DATA_DISPLAYMATRIX, nullptr));
#endif
}

/// The display matrix sends (x, y) to (m0 x + m3 y, m1 x + m4 y). This covers its turns and its mirrorings.
cv::Mat upright(const cv::Mat& stored, const int32_t* m) {
  if (m == nullptr) return stored;
  const bool sideways = std::abs(int64_t{m[1]}) > std::abs(int64_t{m[0]}), flip_x = m[sideways ? 3 : 0] < 0,
             flip_y = m[sideways ? 1 : 4] < 0;
  cv::Mat image = sideways ? cv::Mat(stored.t()) : stored;
  if (flip_x || flip_y) cv::flip(image, image, flip_x && flip_y ? -1 : flip_x ? 1 : 0);
  return image;
}

class Video final : public Source {
 public:
  Video(fs::path path, Warn warn) : path_(std::move(path)), warn_(std::move(warn)) {
    open();
    const AVRational rate =
        stream_->avg_frame_rate.num > 0 ? stream_->avg_frame_rate : av_guess_frame_rate(file_.get(), stream_, nullptr);
    info = {.name = path_.filename().string(),
            .fps = rate.num > 0 && rate.den > 0 ? av_q2d(rate) : 30,
            .frames = stream_->nb_frames,
            .files = {path_}};
    if (file_->duration > 0) duration_ = static_cast<double>(file_->duration) / AV_TIME_BASE;
    if (stream_->duration > 0) duration_ = seconds(stream_->duration);
    if (info.frames <= 0) info.frames = std::llround(duration_ * info.fps);
    if (!decode()) fail("none of its frames can be decoded");
    first_stamp_ = stamp();
    waiting_ = convert();
    info.size = waiting_->image.size();
  }

  std::optional<Frame> read() override {
    if (waiting_) return std::exchange(waiting_, std::nullopt);
    return about(path_.string(), [&]() -> std::optional<Frame> {
      if (decode()) return convert();
      // An edit list may leave a whole video with fewer frames than it counts, so the time must fall short too.
      const bool short_of_time = next_ < info.frames && (stream_->nb_frames > 0 || file_->nb_streams == 1) &&
                                 time_ + std::max(0.25, 2 / info.fps) < duration_;
      if ((damaged_ || short_of_time) && !std::exchange(warned_, true))
        warn_(fmt::format("{}: the video is cut short or damaged; {} frames could be read", path_.string(), next_));
      if (next_ > 0) info.frames = next_;
      return std::nullopt;
    });
  }

  void seek(int64_t index) override {
    waiting_.reset();
    if (index > 0 && (index < next_ || index > next_ + 30) && jump_to(index)) return;
    if (index < next_) open();
    while (next_ < index && decode()) advance();
  }

 private:
  void open() {
    AVDictionary* options = nullptr;
    av_dict_set(&options, "protocol_whitelist", "file", 0);  // a playlist in disguise must not reach the network
    av_dict_set(&options, "pattern_type", "none", 0);
    AVFormatContext* opened = nullptr;
    const int result = avformat_open_input(&opened, ("file:" + path_.string()).c_str(), nullptr, &options);
    av_dict_free(&options);
    check(result, "this is no video or picture that can be decoded; it may be cut short");
    file_.reset(opened);
    for (const AVStream* stream : std::span(opened->streams, opened->nb_streams))
      check_picture_size(stream->codecpar->width, stream->codecpar->height);
    check(avformat_find_stream_info(opened, nullptr), "the video is damaged");
    const AVCodec* decoder = nullptr;
    stream_ = opened->streams[check(av_find_best_stream(opened, AVMEDIA_TYPE_VIDEO, -1, -1, &decoder, 0),
                                    "it has no video that can be decoded")];
    if (decoder->id == AV_CODEC_ID_ANSI) fail("this is text, not a video or picture");
    codec_.reset(avcodec_alloc_context3(decoder));
    check(avcodec_parameters_to_context(codec_.get(), stream_->codecpar), "the video is damaged");
    codec_->max_pixels = limits::picture_pixels;
    codec_->thread_count = int64_t{codec_->width} * codec_->height > 2'500'000 ? 0 : 1;  // more would disturb the lanes
    check(avcodec_open2(codec_.get(), decoder, nullptr), "its decoder can't start");
    next_ = 0;
  }

  double seconds(int64_t ticks) const { return static_cast<double>(ticks) * av_q2d(stream_->time_base); }
  int64_t stamp() const { return frame_->best_effort_timestamp; }

  bool next_packet() {
    while (true) {
      av_packet_unref(packet_.get());
      const int result = av_read_frame(file_.get(), packet_.get());
      damaged_ |= result < 0 ? result != AVERROR_EOF : (packet_->flags & AV_PKT_FLAG_CORRUPT) != 0;
      if (result < 0 || packet_->stream_index == stream_->index) return result >= 0;
    }
  }

  bool decode() {
    for (bool drained = false;;) {
      const int result = avcodec_receive_frame(codec_.get(), frame_.get());
      if (result == 0 || result == AVERROR_EOF || drained) return result == 0;
      drained = !next_packet();
      damaged_ |= avcodec_send_packet(codec_.get(), drained ? nullptr : packet_.get()) < 0;
    }
  }

  /// Seeks by time stamp, after listing every frame's once. False if the file doesn't allow that.
  bool jump_to(int64_t index) {
    if (stamps_.empty()) {
      open();
      while (next_packet()) {
        if ((packet_->flags & AV_PKT_FLAG_DISCARD) == 0) stamps_.push_back(packet_->pts);
      }
      std::ranges::sort(stamps_);
    }
    if (!stamps_.empty() && stamps_[0] != AV_NOPTS_VALUE) {
      index = std::min<int64_t>(index, std::ssize(stamps_) - 1);
      const int64_t wanted = stamps_[index];
      const bool moved = av_seek_frame(file_.get(), stream_->index, wanted, AVSEEK_FLAG_BACKWARD) >= 0;
      avcodec_flush_buffers(codec_.get());
      while (moved && decode() && stamp() <= wanted) {
        if (stamp() < wanted) continue;
        next_ = index;
        time_ = -1;
        waiting_ = convert();
        return true;
      }
    }
    open();
    return false;
  }

  /// Counts the decoded frame. Times always increase, whatever the file says.
  void advance() {
    const double stated =
        stamp() == AV_NOPTS_VALUE || first_stamp_ == AV_NOPTS_VALUE ? -1 : seconds(stamp() - first_stamp_);
    time_ = next_++ == 0 ? 0 : stated > time_ ? stated : time_ + 1 / info.fps;
  }

  Frame convert() {
    const AVRational aspect = av_guess_sample_aspect_ratio(file_.get(), stream_, frame_.get());
    const int64_t wide =
        std::max<int64_t>(1, aspect.num > 0 ? av_rescale(frame_->width, aspect.num, aspect.den) : frame_->width);
    check_picture_size(wide, frame_->height);
    const int width = static_cast<int>(wide), height = frame_->height;
    scaler_.reset(sws_getCachedContext(scaler_.release(), frame_->width, height,
                                       static_cast<AVPixelFormat>(frame_->format), width, height, AV_PIX_FMT_BGR24,
                                       SWS_BICUBIC, nullptr, nullptr, nullptr));
    if (!scaler_) fail("its pixel format can't be converted");
    const int* colours = sws_getCoefficients(frame_->colorspace);
    sws_setColorspaceDetails(scaler_.get(), colours, frame_->color_range == AVCOL_RANGE_JPEG ? 1 : 0, colours, 1, 0,
                             1 << 16, 1 << 16);

    // The vector code writes whole blocks of pixels, and leaves out those that a row has no room for.
    const cv::Mat image = cv::Mat(height + 1, (width + 63) / 64 * 64, CV_8UC3)(cv::Rect(0, 0, width, height));
    const std::array<uint8_t*, 4> planes{image.data};
    const std::array<int, 4> strides{static_cast<int>(image.step)};
    sws_scale(scaler_.get(), frame_->data, frame_->linesize, 0, height, planes.data(), strides.data());
    advance();
    return {upright(image, display_matrix(*stream_)), next_ - 1, time_};
  }

  fs::path path_;
  Warn warn_;
  Owned<AVFormatContext> file_;
  AVStream* stream_ = nullptr;
  Owned<AVCodecContext> codec_;
  Owned<AVPacket> packet_{av_packet_alloc()};
  Owned<AVFrame> frame_{av_frame_alloc()};
  Owned<SwsContext> scaler_;
  std::vector<int64_t> stamps_;
  std::optional<Frame> waiting_;
  int64_t next_ = 0, first_stamp_ = 0;
  double time_ = 0, duration_ = 0;
  bool damaged_ = false, warned_ = false;
};

}  // namespace

std::unique_ptr<Source> open_video(const fs::path& path, const Warn& warn) {
  return about(path.string(), [&] { return std::make_unique<Video>(path, warn); });
}

}  // namespace posescope
