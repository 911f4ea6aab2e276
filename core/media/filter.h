#pragma once

#include "media/ffmpeg.h"

namespace posescope {

/// Runs a chain of FFmpeg's filters on frames of one size and format.
class Filter {
 public:
  /// The chain is written as for FFmpeg's -vf.
  Filter(const std::string& chain, const AVFrame& first);

  bool takes(const AVFrame& frame) const { return shape_of(frame) == shape_; }

  /// Takes the frame's contents. Null ends the input, so that the frames that wait come out.
  void push(AVFrame* frame);
  bool has_ended() const { return ended_; }

  /// Returns false if no frame is ready.
  bool pull(AVFrame& frame);

 private:
  static std::array<int, 3> shape_of(const AVFrame& frame) { return {frame.width, frame.height, frame.format}; }

  std::array<int, 3> shape_;
  ffmpeg::Owned<AVFilterGraph> graph_{avfilter_graph_alloc()};
  AVFilterContext *source_ = nullptr, *sink_ = nullptr;
  bool ended_ = false;
};

}  // namespace posescope
