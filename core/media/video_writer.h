#pragma once

#include <opencv2/core/mat.hpp>

#include "base/output_file.h"

namespace posescope {

/// Returns the size, or a smaller one of its shape if common players would refuse it.
cv::Size playable_size(cv::Size size);

/// Writes H.264 in the container that the extension names. Frames keep their own times, so it plays at true speed. The
/// file plays at any moment, up to its last half second or so, and so survives a kill.
class VideoWriter {
 public:
  /// A `live` video takes its name with its first frame, and its encoder holds no frames back.
  VideoWriter(const fs::path& path, double fps, bool live, std::string comment = "");
  ~VideoWriter();

  /// Writes a BGR frame. The first sets the video's time 0 and its size, which is a playable one. A frame is fitted in
  /// at the top left, and its scale is returned.
  double write(const cv::Mat& image, double time);

  /// Ends the video as `OutputFile::commit` does. With no frames, it leaves no file.
  std::string finish(Ending ending);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace posescope
