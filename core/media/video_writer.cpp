#include "media/video_writer.h"

#include <opencv2/imgproc.hpp>

#include "base/output_file.h"
#include "media/ffmpeg.h"
extern "C" {
#include <libavutil/opt.h>
}

namespace posescope {
namespace {

using ffmpeg::check;
using ffmpeg::Owned;

constexpr AVRational tick{1, 60000};

/// Pads on the right and at the bottom, so that pixels keep their coordinates where they fit.
cv::Mat fitted(const cv::Mat& image, cv::Size size) {
  if (image.size() == size) return image;
  cv::Mat canvas = cv::Mat::zeros(size, CV_8UC3);
  const double scale = std::min({1.0, 1.0 * size.width / image.cols, 1.0 * size.height / image.rows});
  const cv::Size inner(std::max(1, static_cast<int>(image.cols * scale)),
                       std::max(1, static_cast<int>(image.rows * scale)));
  cv::resize(image, canvas(cv::Rect({}, inner)), inner, 0, 0, cv::INTER_AREA);
  return canvas;
}

}  // namespace

struct VideoWriter::State {
  State(const fs::path& path, double fps) : name(path.string()), output(path), fps(fps > 0 ? fps : 30) {}

  std::string name;
  OutputFile output;
  double fps;
  Owned<AVFormatContext> file;
  Owned<AVCodecContext> codec;
  Owned<AVFrame> frame{av_frame_alloc()};
  Owned<AVPacket> packet{av_packet_alloc()};
  Owned<SwsContext> scaler;
  int64_t last_stamp = -1;

  void start(cv::Size size) {
    AVFormatContext* created = nullptr;
    const AVOutputFormat* container = av_guess_format(nullptr, name.c_str(), nullptr);
    check(avformat_alloc_output_context2(&created, container, "mp4", nullptr), "its container can't be made");
    file.reset(created);
    const AVCodec* encoder = avcodec_find_encoder(AV_CODEC_ID_H264);
    if (encoder == nullptr) fail("this FFmpeg has no H.264 encoder");
    codec.reset(avcodec_alloc_context3(encoder));
    frame->width = codec->width = size.width + size.width % 2;  // players want even sizes
    frame->height = codec->height = size.height + size.height % 2;
    frame->format = codec->pix_fmt = AV_PIX_FMT_YUV420P;
    codec->colorspace = AVCOL_SPC_SMPTE170M;  // what the scaler converts to
    codec->time_base = tick;
    codec->framerate = av_d2q(fps, 1001000);
    codec->max_b_frames = 0;
    codec->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
    av_opt_set(codec->priv_data, "preset", "superfast", 0);
    av_opt_set(codec->priv_data, "crf", "20", 0);
    check(avcodec_open2(codec.get(), encoder, nullptr), "the encoder can't start");
    AVStream* stream = avformat_new_stream(created, nullptr);
    check(avcodec_parameters_from_context(stream->codecpar, codec.get()), "the encoder can't start");
    stream->time_base = tick;
    check(av_frame_get_buffer(frame.get(), 0), "out of memory");
    scaler.reset(sws_getContext(codec->width, codec->height, AV_PIX_FMT_BGR24, codec->width, codec->height,
                                codec->pix_fmt, SWS_BILINEAR, nullptr, nullptr, nullptr));
    check(avio_open(&created->pb, ("file:" + output.working_path().string()).c_str(), AVIO_FLAG_WRITE),
          "writing failed");
    check(avformat_write_header(created, nullptr), "writing failed");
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

VideoWriter::VideoWriter(const fs::path& path, double fps) : state_(std::make_unique<State>(path, fps)) {}
VideoWriter::~VideoWriter() = default;

void VideoWriter::write(const cv::Mat& image, double time) {
  State& s = *state_;
  about(s.name, [&] {
    if (!s.file) s.start(image.size());
    const cv::Mat pixels = fitted(image, {s.codec->width, s.codec->height});
    check(av_frame_make_writable(s.frame.get()), "out of memory");
    const std::array<const uint8_t*, 4> planes{pixels.data};
    const std::array<int, 4> strides{static_cast<int>(pixels.step)};
    sws_scale(s.scaler.get(), planes.data(), strides.data(), 0, pixels.rows, s.frame->data, s.frame->linesize);
    s.frame->pts = s.last_stamp = std::max<int64_t>(std::llround(time * tick.den), s.last_stamp + 1);
    s.encode(s.frame.get());
  });
}

void VideoWriter::finish() {
  State& s = *state_;
  if (!s.file) return;
  about(s.name, [&] {
    s.encode(nullptr);
    check(av_write_trailer(s.file.get()), "writing failed");
    check(avio_closep(&s.file->pb), "writing failed");
  });
  s.output.commit();
}

}  // namespace posescope
