#pragma once

#include <opencv2/core/mat.hpp>

#include "base/files.h"

namespace posescope {

/// Writes H.264 in the container that the extension names. Frames keep their own times, so it plays at true speed.
class VideoWriter {
 public:
  VideoWriter(const fs::path& path, double fps);
  ~VideoWriter();

  /// BGR. The first frame sets the video's size; others are fitted into it.
  void write(const cv::Mat& image, double time);

  /// With no frames, it leaves no file.
  void finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace posescope
