#include "pose/sampling.h"

#include <opencv2/core/hal/intrin.hpp>

namespace posescope {
namespace {

/// Blue, green, red and one byte more.
cv::v_float32x4 colour_at(const uchar* pixel, const uchar* end) {
  if (pixel + 4 <= end) return cv::v_cvt_f32(cv::v_reinterpret_as_s32(cv::v_load_expand_q(pixel)));
  return cv::v_cvt_f32(cv::v_int32x4(pixel[0], pixel[1], pixel[2], 0));
}

cv::v_float32x4 mix(const cv::v_float32x4& a, const cv::v_float32x4& b, float weight) {
  return cv::v_fma(b, cv::v_setall_f32(weight), cv::v_fma(a, cv::v_setall_f32(-weight), a));
}

}  // namespace

void sample(const cv::Mat& image, const Crop& crop, const Sampling& sampling, const Tensor& out) {
  const int64_t height = out.shape[0], width = out.shape[1], inset = sampling.to_last_pixel ? 1 : 0;
  const int64_t pixel_step = out.strides[1], channel_step = out.strides[2];
  const Point origin = crop.to_frame({0, 0});
  const Point right = (crop.to_frame({1, 0}) - origin) / static_cast<float>(width - inset),
              down = (crop.to_frame({0, 1}) - origin) / static_cast<float>(height - inset);
  const auto last_x = static_cast<float>(image.cols - 1), last_y = static_cast<float>(image.rows - 1);
  const cv::v_float32x4 scale(sampling.scale[2], sampling.scale[1], sampling.scale[0], 0),
      offset(sampling.offset[2], sampling.offset[1], sampling.offset[0], 0);
  const uchar *pixels = image.data, *end = image.dataend;
  const size_t row_bytes = image.step;

  for (int64_t row = 0; row < height; ++row) {
    float* target = out.floats() + row * out.strides[0];
    const Point start = origin + down * static_cast<float>(row);
    for (int64_t column = 0; column < width; ++column, target += pixel_step) {
      const Point at = start + right * static_cast<float>(column);
      const float x = std::max(0.0F, std::min(at.x, last_x)),
                  y = std::max(0.0F, std::min(at.y, last_y));  // NaN gives 0
      cv::v_float32x4 colour = cv::v_setzero_f32();
      if (sampling.repeat_edges || (x == at.x && y == at.y)) {
        const int left = static_cast<int>(x), top = static_cast<int>(y);
        const uchar* above = pixels + top * row_bytes + size_t{3} * left;
        const uchar* below = y < last_y ? above + row_bytes : above;
        const int next = x < last_x ? 3 : 0;
        const float across = x - static_cast<float>(left);
        colour = mix(mix(colour_at(above, end), colour_at(above + next, end), across),
                     mix(colour_at(below, end), colour_at(below + next, end), across), y - static_cast<float>(top));
      }
      std::array<float, 4> bgr{};
      cv::v_store(bgr.data(), cv::v_fma(cv::v_cvt_f32(cv::v_round(colour)), scale, offset));
      target[0] = bgr[2];
      target[channel_step] = bgr[1];
      target[2 * channel_step] = bgr[0];
    }
  }
}

}  // namespace posescope
