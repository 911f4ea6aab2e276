// Highway compiles this file once per instruction set.
#include "media/ten_bit.h"

#include <cmath>
#include <opencv2/core.hpp>

#include "media/hdr.h"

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

/// Says how a frame's numbers become red, green and blue from 0 to 1.
struct Coding {
  explicit Coding(const AVFrame& frame) : frame(frame) {}

  const AVFrame& frame;
  const bool full_range = frame.color_range == AVCOL_RANGE_JPEG;
  const int16_t black = full_range ? 0 : 64, no_colour = 512;
  const int64_t rows_a_colour = frame.format == AV_PIX_FMT_YUV420P10 ? 2 : 1;

  // FFmpeg's table is in 65,536ths, for 8 bits whose colours span 224 steps.
  const int* table = sws_getCoefficients(frame.colorspace);
  const double per_step = 224.0 / 255 / 65536 / (full_range ? 1023 : 896);
  const double red_of_v = table[0] * per_step, blue_of_u = table[1] * per_step, green_of_u = -table[2] * per_step,
               green_of_v = -table[3] * per_step, grey_of_y = 1.0 / (full_range ? 1023 : 876);

  /// Returns the numbers of Y, U or V for a row of pixels.
  const int16_t* line(int plane, int64_t row) const {
    return reinterpret_cast<const int16_t*>(frame.data[plane] +
                                            row / (plane == 0 ? 1 : rows_a_colour) * frame.linesize[plane]);
  }
};

// The last vector of both conversions reads into the padding of FFmpeg's lines, and writes into that of the image's
// rows.

void convert_ordinary_rows(const AVFrame& frame, cv::Mat& image) {
  const hn::CappedTag<int16_t, 16> d;
  const hn::Rebind<uint8_t, decltype(d)> bytes;
  constexpr int64_t vector_width = hn::MaxLanes(d);
  // The arithmetic is in 16 bits. Inputs are shifted up to fill them, and results are in sixteenths of a level.
  constexpr int input_shift = 5, result_shift = 4;
  const auto fixed = [&](double factor) HWY_ATTR {
    return hn::Set(d, static_cast<int16_t>(std::lround(std::ldexp(255 * factor, 16 + result_shift - input_shift))));
  };
  const auto steps = [&](const int16_t* line, int16_t zero)
                         HWY_ATTR { return hn::ShiftLeft<input_shift>(hn::Sub(hn::LoadU(d, line), hn::Set(d, zero))); };
  const Coding coding(frame);
  const auto red_of_v = fixed(coding.red_of_v), blue_of_u = fixed(coding.blue_of_u),
             green_of_u = fixed(coding.green_of_u), green_of_v = fixed(coding.green_of_v),
             grey_of_y = fixed(coding.grey_of_y);

  const int64_t width = frame.width;
  cv::Mat1s colours(3, frame.width + 2 * vector_width);  // This is what each pixel's colour adds to its grey.
  int16_t *blue = colours[0], *green = colours[1], *red = colours[2];
  for (int row = 0; row < frame.height; ++row) {
    const int16_t *y = coding.line(0, row), *u = coding.line(1, row), *v = coding.line(2, row);
    for (int64_t x = 0; x < width && row % coding.rows_a_colour == 0; x += 2 * vector_width) {
      const auto store_twice = [&](auto added, int16_t* channel) HWY_ATTR {
        const auto rounding = hn::Add(added, hn::Set(d, 1 << (result_shift - 1)));
        hn::StoreInterleaved2(rounding, rounding, d, channel + x);
      };
      const auto blueness = steps(u + x / 2, coding.no_colour), redness = steps(v + x / 2, coding.no_colour);
      store_twice(hn::MulHigh(blueness, blue_of_u), blue);
      store_twice(hn::Add(hn::MulHigh(blueness, green_of_u), hn::MulHigh(redness, green_of_v)), green);
      store_twice(hn::MulHigh(redness, red_of_v), red);
    }
    uint8_t* out = image.ptr(row);
    for (int64_t x = 0; x < width; x += vector_width) {
      const auto grey = hn::MulHigh(steps(y + x, coding.black), grey_of_y);
      const auto level = [&](const int16_t* channel) HWY_ATTR {
        return hn::DemoteTo(bytes, hn::ShiftRight<result_shift>(hn::Add(grey, hn::LoadU(d, channel + x))));
      };
      hn::StoreInterleaved3(level(blue), level(green), level(red), bytes, out + 3 * x);
    }
  }
}

using Floats = hn::CappedTag<float, 16>;
using Vector = hn::Vec<Floats>;
constexpr Floats floats;

HWY_INLINE Vector all(double value) { return hn::Set(floats, static_cast<float>(value)); }

HWY_INLINE Vector light_of(Vector signal, const ToneMap& tones) {
  const Vector x = hn::Sub(hn::Clamp(signal, all(0), all(ToneMap::highest_signal)), all(ToneMap::joint));
  const auto is_dark = hn::Lt(x, all(0));
  const auto term = [&](int i) HWY_ATTR { return hn::IfThenElse(is_dark, all(tones.dark[i]), all(tones.bright[i])); };
  Vector root = term(0);
  _Pragma("GCC unroll 16") for (int i = 1; i < tones.dark.rows; ++i) root = hn::MulAdd(root, x, term(i));
  return hn::Mul(root, root);
}

/// The brightest channel decides how far all three are dimmed, which keeps the hue.
HWY_INLINE Vector dimming_of(Vector brightest) {
  const Vector over = hn::Max(brightest, all(ToneMap::knee));
  return hn::Div(hn::MulAdd(over, all(ToneMap::gain), all(ToneMap::gain * ToneMap::a)),
                 hn::Mul(hn::Add(over, all(ToneMap::b)), over));
}

HWY_INLINE auto level_of(Vector light, const ToneMap& tones) {
  const Vector root = hn::Sqrt(hn::Clamp(light, all(0), all(1)));
  Vector level = all(tones.levels[0]);
  _Pragma("GCC unroll 16") for (int i = 1; i < tones.levels.rows; ++i) level =
      hn::MulAdd(level, root, all(tones.levels[i]));
  return hn::DemoteTo(hn::Rebind<uint8_t, Floats>(), hn::NearestInt(level));
}

/// A row takes several short loops, since the processor overlaps few turns of one long chain.
void convert_hdr_rows(const AVFrame& frame, cv::Mat& image) {
  constexpr int64_t vector_width = hn::MaxLanes(floats);
  const Coding coding(frame);
  const ToneMap tones(frame);
  const auto steps = [](const int16_t* line, int16_t zero) HWY_ATTR {
    const auto numbers = hn::PromoteTo(hn::RebindToSigned<Floats>(), hn::LoadU(hn::Rebind<int16_t, Floats>(), line));
    return hn::Sub(hn::ConvertTo(floats, numbers), all(zero));
  };
  const int64_t width = frame.width;
  const int room = static_cast<int>(cv::alignSize(width, 2 * vector_width));
  cv::Mat1f colours(3, room), lights(3, room);  // Each has rows for red, green and blue.
  for (int row = 0; row < frame.height; ++row) {
    const int16_t *y = coding.line(0, row), *u = coding.line(1, row), *v = coding.line(2, row);
    for (int64_t x = 0; x < width && row % coding.rows_a_colour == 0; x += 2 * vector_width) {
      const auto store_twice = [&](Vector added, int channel)
                                   HWY_ATTR { hn::StoreInterleaved2(added, added, floats, colours[channel] + x); };
      const Vector blueness = steps(u + x / 2, coding.no_colour), redness = steps(v + x / 2, coding.no_colour);
      store_twice(hn::Mul(redness, all(coding.red_of_v)), 0);
      store_twice(hn::MulAdd(blueness, all(coding.green_of_u), hn::Mul(redness, all(coding.green_of_v))), 1);
      store_twice(hn::Mul(blueness, all(coding.blue_of_u)), 2);
    }
    for (int channel = 0; channel < 3; ++channel) {
      const float* colour = colours[channel];
      float* light = lights[channel];
      for (int64_t x = 0; x < width; x += vector_width) {
        const Vector signal =
            hn::MulAdd(steps(y + x, coding.black), all(coding.grey_of_y), hn::LoadU(floats, colour + x));
        hn::StoreU(light_of(signal, tones), floats, light + x);
      }
    }
    float *reds = lights[0], *greens = lights[1], *blues = lights[2];
    for (int64_t x = 0; x < width; x += vector_width) {
      const Vector r = hn::LoadU(floats, reds + x), g = hn::LoadU(floats, greens + x), b = hn::LoadU(floats, blues + x);
      const auto mixed = [&, &m = tones.to_bt709](int i) HWY_ATTR {
        return hn::MulAdd(r, all(m(i, 0)), hn::MulAdd(g, all(m(i, 1)), hn::Mul(b, all(m(i, 2)))));
      };
      const Vector red = mixed(0), green = mixed(1), blue = mixed(2);
      const Vector dimming = dimming_of(hn::Max(red, hn::Max(green, blue)));
      hn::StoreU(hn::Mul(red, dimming), floats, reds + x);
      hn::StoreU(hn::Mul(green, dimming), floats, greens + x);
      hn::StoreU(hn::Mul(blue, dimming), floats, blues + x);
    }
    uint8_t* out = image.ptr(row);
    for (int64_t x = 0; x < width; x += vector_width) {
      const auto level = [&](const float* light) HWY_ATTR { return level_of(hn::LoadU(floats, light + x), tones); };
      hn::StoreInterleaved3(level(blues), level(greens), level(reds), hn::Rebind<uint8_t, Floats>(), out + 3 * x);
    }
  }
}

}  // namespace posescope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace posescope {

HWY_EXPORT(convert_ordinary_rows);
HWY_EXPORT(convert_hdr_rows);

bool is_ten_bit(const AVFrame& frame) {
  return frame.format == AV_PIX_FMT_YUV420P10 || frame.format == AV_PIX_FMT_YUV422P10;
}

void convert_ten_bit(const AVFrame& frame, cv::Mat& image) {
  if (is_hdr(frame)) return HWY_DYNAMIC_DISPATCH(convert_hdr_rows)(frame, image);
  HWY_DYNAMIC_DISPATCH(convert_ordinary_rows)(frame, image);
}

}  // namespace posescope
#endif
