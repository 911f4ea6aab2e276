#include "media/filter.h"

extern "C" {
#include <libavfilter/buffersink.h>
#include <libavfilter/buffersrc.h>
}

namespace posescope {

Filter::Filter(const std::string& chain, const AVFrame& first) : shape_(shape_of(first)) {
  std::string source =
      fmt::format("video_size={}x{}:pix_fmt={}:time_base=1/1", first.width, first.height, first.format);
#if LIBAVFILTER_VERSION_MAJOR >= 10
  source +=
      fmt::format(":colorspace={}:range={}", fmt::underlying(first.colorspace), fmt::underlying(first.color_range));
#endif
  const std::string whole = fmt::format("buffer@source={},{},buffersink@sink", source, chain);
  const std::string fault = "this FFmpeg can't run " + chain;
  ffmpeg::check(avfilter_graph_parse_ptr(graph_.get(), whole.c_str(), nullptr, nullptr, nullptr), fault);
  ffmpeg::check(avfilter_graph_config(graph_.get(), nullptr), fault);
  source_ = avfilter_graph_get_filter(graph_.get(), "buffer@source");
  sink_ = avfilter_graph_get_filter(graph_.get(), "buffersink@sink");
}

void Filter::push(AVFrame* frame) {
  ended_ = frame == nullptr;
  ffmpeg::check(av_buffersrc_add_frame(source_, frame), "a frame can't be filtered");
}

bool Filter::pull(AVFrame& frame) {
  av_frame_unref(&frame);
  const int result = av_buffersink_get_frame(sink_, &frame);
  if (result == AVERROR(EAGAIN) || result == AVERROR_EOF) return false;
  ffmpeg::check(result, "a frame can't be filtered");
  return true;
}

}  // namespace posescope
