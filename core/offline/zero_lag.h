#pragma once

#include <deque>

#include "results/result.h"

namespace posescope {

/// Keeps a whole file's unsmoothed poses, without their pictures and heatmaps. Finishing smooths them both ways.
class ZeroLag final : public Writer {
 public:
  void write(const Result& result) override;
  std::string finish(Ending ending) override;

  /// Returns the lanes' results for the next frame, when the file is read again.
  std::vector<Result> take(const Frame& frame);

 private:
  struct Kept {
    std::vector<Result> lanes;
    cv::Size size;
  };
  std::deque<Kept> frames_;
};

}  // namespace posescope
