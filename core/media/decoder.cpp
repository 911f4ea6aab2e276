#include "media/decoder.h"

#include <opencv2/core.hpp>
#include <poll.h>
#include <unistd.h>

#include "base/limits.h"
#include "media/hdr.h"
#include "media/ten_bit.h"

namespace posescope {
namespace {

using ffmpeg::check;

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
  // OpenCV's codes mirror both ways, left to right, and top to bottom.
  if (flip_x && flip_y)
    cv::flip(image, image, -1);
  else if (flip_x)
    cv::flip(image, image, 1);
  else if (flip_y)
    cv::flip(image, image, 0);
  return image;
}

bool is_interlaced(const AVFrame& frame) {
#ifdef AV_FRAME_FLAG_INTERLACED
  return (frame.flags & AV_FRAME_FLAG_INTERLACED) != 0;
#else
  return frame.interlaced_frame != 0;
#endif
}

std::string_view cause_of(int failure, const Address& address) {
  if (failure == AVERROR_HTTP_UNAUTHORIZED)
    return "the server wants a user name and password, as USER:PASSWORD@ before the host, or refused those given";
  if (failure == AVERROR_HTTP_FORBIDDEN) return "the server refuses access";
  if (failure == AVERROR_HTTP_NOT_FOUND) return "the server has no such stream";
  if (!address.protocols.empty()) return "this is no video or picture that can be decoded; it may be cut short";
  return failure == AVERROR_INVALIDDATA ? "the stream holds no video" : "the stream can't be reached";
}

}  // namespace

Decoder::Decoder(Address address) : address_(std::move(address)) {
  open_container();
  const AVCodec* decoder = nullptr;
  stream_ = file_->streams[check(av_find_best_stream(file_.get(), AVMEDIA_TYPE_VIDEO, -1, -1, &decoder, 0),
                                 "it has no video that can be decoded")];
  if (decoder->id == AV_CODEC_ID_ANSI) fail("this is text, not a video or picture");
  if (const int32_t* matrix = display_matrix(*stream_)) display_matrix_.assign(matrix, matrix + 9);
  codec_.reset(avcodec_alloc_context3(decoder));
  check(avcodec_parameters_to_context(codec_.get(), stream_->codecpar), "the video is damaged");
  codec_->max_pixels = limits::picture_pixels;
  // Only large frames get more threads, which would disturb the lanes.
  codec_->thread_count = int64_t{codec_->width} * codec_->height > 2'500'000 ? 0 : 1;
  check(avcodec_open2(codec_.get(), decoder, nullptr), "its decoder can't start");
}

void Decoder::open_container() {
  AVFormatContext* opened = avformat_alloc_context();
  opened->interrupt_callback = {[](void* opaque) -> int {
                                  const Decoder& self = *static_cast<Decoder*>(opaque);
                                  return self.stopped_ || self.address_.cancel.cancelled() ||
                                         (self.address_.patience > 0 && steady_seconds() > self.deadline_);
                                },
                                this};
  if (address_.pipe) {
    constexpr int size = 1 << 15;
    const auto read = [](void* self, uint8_t* bytes, int most) {
      return static_cast<Decoder*>(self)->read_pipe(bytes, most);
    };
    pipe_.reset(avio_alloc_context(static_cast<uint8_t*>(av_malloc(size)), size, 0, this, read, nullptr, nullptr));
    opened->pb = pipe_.get();
  }
  AVDictionary* options = nullptr;
  if (!address_.protocols.empty()) av_dict_set(&options, "protocol_whitelist", address_.protocols.c_str(), 0);
  av_dict_set(&options, "pattern_type", "none", 0);
  av_dict_set(&options, "rtsp_flags", "prefer_tcp", 0);
  deadline_ = steady_seconds() + 2 * address_.patience;
  const int result = avformat_open_input(&opened, address_.url.c_str(), nullptr, &options);
  av_dict_free(&options);
  check(result, cause_of(result, address_));
  file_.reset(opened);

  endless_ =
      address_.protocols.empty() && opened->duration <= 0 && (opened->pb == nullptr || avio_size(opened->pb) <= 0);
  for (const AVStream* stream : std::span(opened->streams, opened->nb_streams)) {
    check_picture_size(stream->codecpar->width, stream->codecpar->height);
    endless_ &= stream->duration <= 0;
  }
  // Studying a live stream delays it, and would hide when the frames of an untimed one arrive.
  if (endless_ && !timed()) return;
  if (endless_) opened->max_analyze_duration = AV_TIME_BASE / 5;
  deadline_ = steady_seconds() + 2 * address_.patience;
  check(avformat_find_stream_info(opened, nullptr), "the video is damaged");
}

/// It waits in short polls, so that it can be cancelled. Making the pipe non-blocking instead would change it for every
/// program that shares it.
int Decoder::read_pipe(uint8_t* bytes, int most) const {
  while (!stopped_ && !address_.cancel.cancelled()) {
    pollfd waiting{*address_.pipe, POLLIN, 0};
    if (poll(&waiting, 1, 50) <= 0) continue;
    const ssize_t count = ::read(*address_.pipe, bytes, static_cast<size_t>(most));
    if (count >= 0) return count > 0 ? static_cast<int>(count) : AVERROR_EOF;
    if (errno != EINTR && errno != EAGAIN) return AVERROR(errno);
  }
  return AVERROR_EXIT;
}

bool Decoder::timed() const {
  return (file_->iformat->flags & AVFMT_NOTIMESTAMPS) == 0 &&
         !std::string_view(file_->iformat->name).ends_with("_pipe");
}

std::string Decoder::tag(const char* name) const {
  const AVDictionaryEntry* entry = av_dict_get(file_->metadata, name, nullptr, 0);
  return entry != nullptr ? entry->value : "";
}

double Decoder::fps() const {
  const AVRational rate =
      stream_->avg_frame_rate.num > 0 ? stream_->avg_frame_rate : av_guess_frame_rate(file_.get(), stream_, nullptr);
  if (rate.num <= 0 || rate.den <= 0) return 0;
  // A browser's recording states no rate, and FFmpeg then gives that of its clock, which ticks in milliseconds.
  return av_q2d(rate) >= 1000 && stream_->nb_frames == 0 ? 0 : av_q2d(rate);
}

/// Some writers of Matroska and FLV count a duration from time 0, and others from the first frame. This takes the
/// earlier end that makes sense.
double Decoder::promised_end() const {
  if (file_->duration <= 0) return 0;
  const int64_t start = std::max<int64_t>(file_->start_time, 0);
  return static_cast<double>(file_->duration + (file_->duration > start ? 0 : start)) / AV_TIME_BASE;
}

double Decoder::length() const {
  if (stream_->duration > 0) return seconds(stream_->duration);
  return std::max(0.0, promised_end() - seconds(std::max<int64_t>(stream_->start_time, 0)));
}

int64_t Decoder::frames() const { return stream_->nb_frames > 0 ? stream_->nb_frames : std::llround(length() * fps()); }

bool Decoder::broke_off() const {
  return file_->pb != nullptr && file_->pb->error < 0 && file_->pb->error != AVERROR_EOF;
}

bool Decoder::incomplete(int64_t frames_read, double last_time) const {
  if (unreadable_ || rejected_ > 0) return true;
  if (file_->duration_estimation_method == AVFMT_DURATION_FROM_BITRATE) return false;
  const double slack = std::max(0.25, fps() > 0 ? 2 / fps() : 0);
  // An edit list may leave a whole video with fewer frames than it counts, so the time must fall short too.
  if (stream_->nb_frames > 0) return frames_read < stream_->nb_frames && last_time + slack < length();
  return furthest_ + slack < promised_end();  // All streams count here, since the sound may outlast the picture.
}

bool Decoder::read(AVPacket& packet) {
  while (true) {
    av_packet_unref(&packet);
    deadline_ = steady_seconds() + address_.patience;
    const int result = av_read_frame(file_.get(), &packet);
    if (!endless_) address_.cancel.throw_if_cancelled();
    if (stopped_ || address_.cancel.cancelled()) return false;
    if (result < 0) {
      if (address_.patience > 0 && steady_seconds() > deadline_) fail("the stream stalled");
      unreadable_ |= result != AVERROR_EOF || broke_off();
      return false;
    }
    unreadable_ |= (packet.flags & AV_PKT_FLAG_CORRUPT) != 0;
    const double end = static_cast<double>(std::max(packet.pts, packet.dts)) + static_cast<double>(packet.duration);
    furthest_ = std::max(furthest_, end * av_q2d(file_->streams[packet.stream_index]->time_base));
    if (packet.stream_index == stream_->index) return true;
  }
}

bool Decoder::rewind_to(int64_t stamp) {
  const bool moved = av_seek_frame(file_.get(), stream_->index, stamp, AVSEEK_FLAG_BACKWARD) >= 0;
  avcodec_flush_buffers(codec_.get());
  av_frame_unref(received_.get());
  deinterlacer_.reset();
  return moved;
}

bool Decoder::receive(const std::function<bool(AVPacket&)>& next) {
  for (bool drained = false;;) {
    const int result = avcodec_receive_frame(codec_.get(), received_.get());
    if (result == 0 || result == AVERROR_EOF || drained) return result == 0;
    drained = !next(*packet_);
    const int sent = avcodec_send_packet(codec_.get(), drained ? nullptr : packet_.get());
    rejected_ += sent < 0 || result != AVERROR(EAGAIN) ? 1 : 0;
  }
}

/// The deinterlacer holds a frame back, so it is emptied at the end and before a frame of another size.
bool Decoder::decode(const std::function<bool(AVPacket&)>& next) {
  while (!deinterlacer_ || !deinterlacer_->pull(*frame_)) {
    if (deinterlacer_ && deinterlacer_->has_ended()) deinterlacer_.reset();
    const bool has_frame = received_->buf[0] != nullptr || receive(next);
    if (has_frame && !deinterlacer_ && is_interlaced(*received_))
      deinterlacer_.emplace("bwdif=mode=send_frame:deint=interlaced", *received_);
    if (!deinterlacer_) {
      av_frame_unref(frame_.get());
      av_frame_move_ref(frame_.get(), received_.get());
      return has_frame;
    }
    deinterlacer_->push(has_frame && deinterlacer_->takes(*received_) ? received_.get() : nullptr);
  }
  return true;
}

void Decoder::scale_into(int width, AVPixelFormat format, uint8_t* const* planes, const int* strides) {
  scaler_.reset(sws_getCachedContext(scaler_.release(), frame_->width, frame_->height,
                                     static_cast<AVPixelFormat>(frame_->format), width, frame_->height, format,
                                     SWS_BICUBIC, nullptr, nullptr, nullptr));
  if (!scaler_) fail("its pixel format can't be converted");
  const int* colours = sws_getCoefficients(frame_->colorspace);
  const int full_range = frame_->color_range == AVCOL_RANGE_JPEG ? 1 : 0;
  sws_setColorspaceDetails(scaler_.get(), colours, full_range, colours, format == AV_PIX_FMT_BGR24 ? 1 : full_range, 0,
                           1 << 16, 1 << 16);
  sws_scale(scaler_.get(), frame_->data, frame_->linesize, 0, frame_->height, planes, strides);
}

ffmpeg::Owned<AVFrame> Decoder::as_ten_bit(int width) {
  ffmpeg::Owned<AVFrame> scaled(av_frame_alloc());
  scaled->format = AV_PIX_FMT_YUV422P10;
  scaled->width = width;
  scaled->height = frame_->height;
  check(av_frame_get_buffer(scaled.get(), 0), "out of memory");
  check(av_frame_copy_props(scaled.get(), frame_.get()), "out of memory");
  scale_into(width, AV_PIX_FMT_YUV422P10, scaled->data, scaled->linesize);
  return scaled;
}

/// Fresh memory of a large frame's size costs as much as filling it. So this takes a recent image that nobody holds.
cv::Mat Decoder::unused_image(cv::Size size) {
  constexpr size_t most_kept = 4;
  const auto unused = std::ranges::find_if(recent_images_, [&](const cv::Mat& image) {
    return image.size() == size && CV_XADD(&image.u->refcount, 0) == 1;
  });
  if (unused != recent_images_.end()) return *unused;
  if (recent_images_.size() == most_kept) recent_images_.erase(recent_images_.begin());
  return recent_images_.emplace_back(size, CV_8UC3);
}

cv::Mat Decoder::picture() {
  // BT.2100 has both kinds of HDR in these colours, so a file need not say so.
  if (is_hdr(*frame_) && frame_->colorspace == AVCOL_SPC_UNSPECIFIED) frame_->colorspace = AVCOL_SPC_BT2020_NCL;
  const AVRational aspect = av_guess_sample_aspect_ratio(file_.get(), stream_, frame_.get());
  const int64_t wide =
      std::max<int64_t>(1, aspect.num > 0 ? av_rescale(frame_->width, aspect.num, aspect.den) : frame_->width);
  check_picture_size(wide, frame_->height);
  // The vector code writes whole blocks of pixels, and FFmpeg's leaves out those that a row has no room for.
  const int width = static_cast<int>(wide), height = frame_->height;
  cv::Mat image = unused_image({(width + 63) / 64 * 64, height + 1})(cv::Rect(0, 0, width, height));
  if (is_ten_bit(*frame_) && width == frame_->width)
    convert_ten_bit(*frame_, image);
  else if (is_hdr(*frame_))
    convert_ten_bit(*as_ten_bit(width), image);
  else
    scale_into(width, AV_PIX_FMT_BGR24, std::array<uint8_t*, 4>{image.data}.data(),
               std::array<int, 4>{static_cast<int>(image.step)}.data());
  return upright(image, display_matrix_.empty() ? nullptr : display_matrix_.data());
}

}  // namespace posescope
