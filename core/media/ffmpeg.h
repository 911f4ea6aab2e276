#pragma once

#include <array>
#include <memory>
extern "C" {
#include <libavcodec/avcodec.h>
#include <libavfilter/avfilter.h>
#include <libavformat/avformat.h>
#include <libswscale/swscale.h>
}

#include "base/error.h"

namespace posescope::ffmpeg {

struct Free {
  void operator()(AVCodecContext* codec) const { avcodec_free_context(&codec); }
  void operator()(AVFilterGraph* graph) const { avfilter_graph_free(&graph); }
  void operator()(AVFrame* frame) const { av_frame_free(&frame); }
  void operator()(AVPacket* packet) const { av_packet_free(&packet); }
  void operator()(SwsContext* scaler) const { sws_freeContext(scaler); }
  void operator()(AVIOContext* input) const {
    av_freep(&input->buffer);
    avio_context_free(&input);
  }
  void operator()(AVFormatContext* file) const {
    if (file->iformat != nullptr) return avformat_close_input(&file);
    avio_closep(&file->pb);
    avformat_free_context(file);
  }
};

template <class Object>
using Owned = std::unique_ptr<Object, Free>;

inline int check(int result, std::string_view what) {
  if (result >= 0) return result;
  std::array<char, AV_ERROR_MAX_STRING_SIZE> text{};
  av_strerror(result, text.data(), text.size());
  fail("{} ({})", what, text.data());
}

}  // namespace posescope::ffmpeg
