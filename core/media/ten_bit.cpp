// Highway compiles this file once per instruction set.
#include "media/ten_bit.h"

#include <cmath>

// clang-format off
#include "base/vector_targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "media/ten_bit.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// clang-format on

HWY_BEFORE_NAMESPACE();
namespace posescope::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// Its last vector reads into the padding of FFmpeg's lines, and writes into that of the image's rows.
void convert_ten_bit_rows(const AVFrame& frame, cv::Mat& image) {
  const hn::CappedTag<int16_t, 16> d;
  const hn::Rebind<uint8_t, decltype(d)> bytes;
  constexpr int64_t vector_width = hn::MaxLanes(d);
  // The arithmetic is in 16 bits. Inputs are shifted up to fill them, and results are in sixteenths of a level.
  constexpr int input_shift = 5, result_shift = 4;
  const auto fixed = [&](double factor) HWY_ATTR {
    return hn::Set(d, static_cast<int16_t>(std::lround(std::ldexp(factor, 16 + result_shift - input_shift))));
  };
  const auto steps = [&](const int16_t* line, int16_t zero)
                         HWY_ATTR { return hn::ShiftLeft<input_shift>(hn::Sub(hn::LoadU(d, line), hn::Set(d, zero))); };
  const auto line_of = [&](int plane, int64_t row) {
    return reinterpret_cast<const int16_t*>(frame.data[plane] + row * frame.linesize[plane]);
  };

  // FFmpeg's table is in 65,536ths, for 8 bits whose colours span 224 steps.
  const bool full_range = frame.color_range == AVCOL_RANGE_JPEG;
  const int* table = sws_getCoefficients(frame.colorspace);
  const double per_step = 224.0 / 65536 / (full_range ? 1023 : 896);
  const auto red_of_v = fixed(table[0] * per_step), blue_of_u = fixed(table[1] * per_step),
             green_of_u = fixed(-table[2] * per_step), green_of_v = fixed(-table[3] * per_step),
             grey_of_y = fixed(255.0 / (full_range ? 1023 : 876));
  const int16_t black = full_range ? 0 : 64, no_colour = 512;

  const int64_t width = frame.width, rows_a_colour = frame.format == AV_PIX_FMT_YUV420P10 ? 2 : 1;
  cv::Mat1s colours(3, frame.width + 2 * vector_width);  // This is what each pixel's colour adds to its grey.
  int16_t *blue = colours[0], *green = colours[1], *red = colours[2];
  for (int row = 0; row < frame.height; ++row) {
    const int16_t *y = line_of(0, row), *u = line_of(1, row / rows_a_colour), *v = line_of(2, row / rows_a_colour);
    for (int64_t x = 0; x < width && row % rows_a_colour == 0; x += 2 * vector_width) {
      const auto store_twice = [&](auto added, int16_t* channel) HWY_ATTR {
        const auto rounding = hn::Add(added, hn::Set(d, 1 << (result_shift - 1)));
        hn::StoreInterleaved2(rounding, rounding, d, channel + x);
      };
      const auto blueness = steps(u + x / 2, no_colour), redness = steps(v + x / 2, no_colour);
      store_twice(hn::MulHigh(blueness, blue_of_u), blue);
      store_twice(hn::Add(hn::MulHigh(blueness, green_of_u), hn::MulHigh(redness, green_of_v)), green);
      store_twice(hn::MulHigh(redness, red_of_v), red);
    }
    uint8_t* out = image.ptr(row);
    for (int64_t x = 0; x < width; x += vector_width) {
      const auto grey = hn::MulHigh(steps(y + x, black), grey_of_y);
      const auto level = [&](const int16_t* channel) HWY_ATTR {
        return hn::DemoteTo(bytes, hn::ShiftRight<result_shift>(hn::Add(grey, hn::LoadU(d, channel + x))));
      };
      hn::StoreInterleaved3(level(blue), level(green), level(red), bytes, out + 3 * x);
    }
  }
}

}  // namespace posescope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace posescope {

HWY_EXPORT(convert_ten_bit_rows);

bool is_ten_bit(const AVFrame& frame) {
  return frame.format == AV_PIX_FMT_YUV420P10 || frame.format == AV_PIX_FMT_YUV422P10;
}

void convert_ten_bit(const AVFrame& frame, cv::Mat& image) { HWY_DYNAMIC_DISPATCH(convert_ten_bit_rows)(frame, image); }

}  // namespace posescope
#endif
