#pragma once

#include <functional>
#include <opencv2/core/mat.hpp>

#include "pose/geometry.h"
#include "tensor/tensor.h"

namespace posescope {

/// Says how a network wants its pixels.
struct Sampling {
  bool to_last_pixel = false;          // The crop ends on the last pixel's centre, not one pixel past it.
  bool repeat_edges = false;           // Without this, all is black outside the frame.
  std::array<float, 3> scale, offset;  // These map 0…255 to the network's range, for red, green and blue.
  bool bgr = false;                    // The network takes blue first.
};

/// Fills `out`, float32 [height, width, 3] with any strides, with the crop of a BGR image. Interpolates
/// exactly and then rounds to whole levels, as SciPy does; `cv::warpAffine` would move joints by half a pixel.
void sample(const cv::Mat& image, const Crop& crop, const Sampling& sampling, const Tensor& out);

/// While one lives, `sample` on this thread shares its work through `spread`, which calls a job for each number below
/// a count, on any threads, and waits. So models need know nothing of a lane's threads.
class SharedSampling {
 public:
  using ParallelFor = std::function<void(int64_t count, const std::function<void(int64_t)>& job)>;

  explicit SharedSampling(ParallelFor spread);
  ~SharedSampling();
  SharedSampling(const SharedSampling&) = delete;

 private:
  ParallelFor before_;
};

}  // namespace posescope
