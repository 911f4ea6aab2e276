#include "media/video_writer.h"

#include <opencv2/imgproc.hpp>

#include "base/scope_exit.h"
#include "media/ffmpeg.h"
extern "C" {
#include <libavutil/opt.h>
}

namespace posescope {
namespace {

using ffmpeg::check;
using ffmpeg::Owned;

constexpr AVRational tick{1, 60000};

double scale_to_fit(cv::Size image, cv::Size size) {
  return std::min({1.0, 1.0 * size.width / image.width, 1.0 * size.height / image.height});
}

/// Pads on the right and at the bottom, so that pixels keep their coordinates where they fit.
cv::Mat fitted(const cv::Mat& image, cv::Size size) {
  if (image.size() == size) return image;
  cv::Mat canvas = cv::Mat::zeros(size, CV_8UC3);
  const double scale = scale_to_fit(image.size(), size);
  const cv::Size inner(std::max(1, static_cast<int>(image.cols * scale)),
                       std::max(1, static_cast<int>(image.rows * scale)));
  cv::resize(image, canvas(cv::Rect({}, inner)), inner, 0, 0, cv::INTER_AREA);
  return canvas;
}

Owned<AVFormatContext> new_container(const AVOutputFormat* format, const std::string& url) {
  AVFormatContext* created = nullptr;
  check(avformat_alloc_output_context2(&created, format, "mp4", nullptr), "its container can't be made");
  Owned<AVFormatContext> file(created);
  check(avio_open(&created->pb, url.c_str(), AVIO_FLAG_WRITE), "writing failed");
  return file;
}

void end_container(AVFormatContext& file) {
  check(av_write_trailer(&file), "writing failed");
  check(avio_closep(&file.pb), "writing failed");
}

/// Rewrites a video that was written in pieces as one with an index and a length, which editors need to seek in it.
void add_index(const fs::path& path, const AVOutputFormat* format) {
  const fs::path scratch = scratch_name(path);
  const ScopeExit clean_up([&] { std::remove(scratch.c_str()); });
  AVFormatContext* opened = nullptr;
  check(avformat_open_input(&opened, ("file:" + path.string()).c_str(), nullptr, nullptr), "reading failed");
  const Owned<AVFormatContext> from(opened), to = new_container(format, "file:" + scratch.string());
  check(avformat_find_stream_info(opened, nullptr), "reading failed");
  if (opened->nb_streams != 1) fail("reading failed");
  const AVStream* source = opened->streams[0];
  AVStream* stream = avformat_new_stream(to.get(), nullptr);
  check(avcodec_parameters_copy(stream->codecpar, source->codecpar), "out of memory");
  av_dict_copy(&to->metadata, opened->metadata, 0);
  stream->time_base = source->time_base;
  stream->avg_frame_rate = source->avg_frame_rate;
  check(avformat_write_header(to.get(), nullptr), "writing failed");
  const Owned<AVPacket> packet(av_packet_alloc());
  for (int result = 0; (result = av_read_frame(opened, packet.get())) != AVERROR_EOF;) {
    check(result, "reading failed");
    av_packet_rescale_ts(packet.get(), source->time_base, stream->time_base);
    check(av_interleaved_write_frame(to.get(), packet.get()), "writing failed");
  }
  end_container(*to);
  replace_file(scratch, path);
}

}  // namespace

cv::Size playable_size(cv::Size size) {
  // Common players, and the decoders in phones, stop at H.264's level 5.2.
  constexpr double most_side = 4096, most_pixels = 4096 * 2304;
  const double scale = std::min(most_side / std::max(size.width, size.height), std::sqrt(most_pixels / size.area()));
  if (scale >= 1) return size;
  const auto even = [&](int side) { return std::max(2, static_cast<int>(side * scale / 2) * 2); };
  return {even(size.width), even(size.height)};
}

struct VideoWriter::State {
  State(const fs::path& path, double fps, bool live, std::string comment)
      : name(path.string()), output(path), fps(fps > 0 ? fps : 30), live(live), comment(std::move(comment)) {}

  std::string name;
  OutputFile output;
  double fps;
  bool live;
  std::string comment;
  Owned<AVFormatContext> file;
  Owned<AVCodecContext> codec;
  Owned<AVFrame> frame{av_frame_alloc()};
  Owned<AVPacket> packet{av_packet_alloc()};
  Owned<SwsContext> scaler;
  int64_t last_stamp = -1;
  double first_time = 0;

  void start(cv::Size size) {
    // FFmpeg never seeks in a pipe, so what has been written stays valid.
    file = new_container(av_guess_format(nullptr, name.c_str(), nullptr), fmt::format("pipe:{}", output.descriptor()));
    file->flush_packets = 1;
    if (!comment.empty()) av_dict_set(&file->metadata, "comment", comment.c_str(), 0);
    av_opt_set(file->priv_data, "movflags", "empty_moov+default_base_moof", 0);
    av_opt_set(file->priv_data, "frag_duration", "500000", 0);    // MP4 takes the length of its pieces in microseconds.
    av_opt_set(file->priv_data, "cluster_time_limit", "500", 0);  // Matroska takes it in milliseconds.
    const AVCodec* encoder = avcodec_find_encoder(AV_CODEC_ID_H264);
    if (encoder == nullptr) fail("this FFmpeg has no H.264 encoder");
    codec.reset(avcodec_alloc_context3(encoder));
    frame->width = codec->width = size.width + size.width % 2;  // Players want even sizes.
    frame->height = codec->height = size.height + size.height % 2;
    frame->format = codec->pix_fmt = AV_PIX_FMT_YUV420P;
    codec->colorspace = AVCOL_SPC_BT709;
    codec->color_primaries = AVCOL_PRI_BT709;
    codec->color_trc = AVCOL_TRC_BT709;
    codec->color_range = AVCOL_RANGE_MPEG;
    codec->time_base = tick;
    codec->framerate = av_d2q(fps, 1001000);
    codec->max_b_frames = 0;
    codec->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
    av_opt_set(codec->priv_data, "preset", "superfast", 0);
    av_opt_set(codec->priv_data, "crf", "20", 0);
    if (live) av_opt_set(codec->priv_data, "tune", "zerolatency", 0);
    check(avcodec_open2(codec.get(), encoder, nullptr), "the encoder can't start");
    AVStream* stream = avformat_new_stream(file.get(), nullptr);
    check(avcodec_parameters_from_context(stream->codecpar, codec.get()), "the encoder can't start");
    stream->time_base = tick;
    check(av_frame_get_buffer(frame.get(), 0), "out of memory");
    scaler.reset(sws_getContext(codec->width, codec->height, AV_PIX_FMT_BGR24, codec->width, codec->height,
                                codec->pix_fmt, SWS_BILINEAR, nullptr, nullptr, nullptr));
    const int* colours = sws_getCoefficients(SWS_CS_ITU709);
    sws_setColorspaceDetails(scaler.get(), colours, 1, colours, 0, 0, 1 << 16, 1 << 16);
    check(avformat_write_header(file.get(), nullptr), "writing failed");
  }

  void encode(const AVFrame* next) const {
    check(avcodec_send_frame(codec.get(), next), "encoding failed");
    while (avcodec_receive_packet(codec.get(), packet.get()) == 0) {
      packet->duration = std::llround(tick.den / fps);
      av_packet_rescale_ts(packet.get(), tick, file->streams[0]->time_base);
      check(av_interleaved_write_frame(file.get(), packet.get()), "writing failed");
    }
  }
};

VideoWriter::VideoWriter(const fs::path& path, double fps, bool live, std::string comment)
    : state_(std::make_unique<State>(path, fps, live, std::move(comment))) {}
VideoWriter::~VideoWriter() = default;

double VideoWriter::write(const cv::Mat& image, double time) {
  State& s = *state_;
  with_context(s.name, [&] {
    if (!s.file) {
      s.first_time = time;
      s.start(playable_size(image.size()));
    }
    const cv::Mat pixels = fitted(image, {s.codec->width, s.codec->height});
    check(av_frame_make_writable(s.frame.get()), "out of memory");
    const std::array<const uint8_t*, 4> planes{pixels.data};
    const std::array<int, 4> strides{static_cast<int>(pixels.step)};
    sws_scale(s.scaler.get(), planes.data(), strides.data(), 0, pixels.rows, s.frame->data, s.frame->linesize);
    s.frame->pts = s.last_stamp = std::max<int64_t>(std::llround((time - s.first_time) * tick.den), s.last_stamp + 1);
    s.encode(s.frame.get());
  });
  if (s.live) s.output.publish();
  return scale_to_fit(image.size(), {s.codec->width, s.codec->height});
}

std::string VideoWriter::finish(Ending ending) {
  State& s = *state_;
  if (s.last_stamp < 0) return "";
  bool closed = false;
  std::string note;
  try {
    s.encode(nullptr);
    end_container(*s.file);
    closed = true;
    if (!s.output.working_path().empty()) add_index(s.output.working_path(), s.file->oformat);
  } catch (const Error& error) {
    if (closed) {
      note = fmt::format("{} plays, but has no index: {}. ", s.name, error.what());
    } else if (ending == Ending::whole) {
      fail("{}: {}{}", s.name, error.what(), s.live ? ". " + s.output.commit(Ending::partial) : "");
    }
  }
  return note + s.output.commit(ending);
}

}  // namespace posescope
