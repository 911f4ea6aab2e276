// Highway compiles this file once per instruction set.
#include "media/ten_bit.h"

#include <cmath>
#include <opencv2/core.hpp>
#include <opencv2/core/hal/hal.hpp>

#include "media/hdr.h"

// clang-format off
#include "base/vector_targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "media/ten_bit.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// clang-format on

#define UNROLLED _Pragma("GCC unroll 16")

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

// The last vector of both conversions reads into the padding of FFmpeg's lines. This one's also writes into that of the
// image's rows.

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
constexpr int64_t lanes = hn::MaxLanes(floats);

HWY_INLINE Vector all(double value) { return hn::Set(floats, static_cast<float>(value)); }

HWY_INLINE Vector steps_from(int16_t zero, const int16_t* line) {
  const auto numbers = hn::PromoteTo(hn::RebindToSigned<Floats>(), hn::LoadU(hn::Rebind<int16_t, Floats>(), line));
  return hn::Sub(hn::ConvertTo(floats, numbers), all(zero));
}

// HDR goes through these steps a row at a time. Each has a row of floats for blue, green and red. They are short loops,
// since a processor overlaps few turns of one long chain.

/// Writes what each pixel's colour adds to its grey.
void spread_colours(const Coding coding, int row, cv::Mat1f& colours) {
  const int16_t *u = coding.line(1, row), *v = coding.line(2, row);
  const std::array out{colours[0], colours[1], colours[2]};
  for (int64_t x = 0, width = coding.frame.width; x < width; x += 2 * lanes) {
    const auto store_twice = [&](Vector added, float* to)
                                 HWY_ATTR { hn::StoreInterleaved2(added, added, floats, to + x); };
    const Vector blueness = steps_from(coding.no_colour, u + x / 2), redness = steps_from(coding.no_colour, v + x / 2);
    store_twice(hn::Mul(blueness, all(coding.blue_of_u)), out[0]);
    store_twice(hn::MulAdd(blueness, all(coding.green_of_u), hn::Mul(redness, all(coding.green_of_v))), out[1]);
    store_twice(hn::Mul(redness, all(coding.red_of_v)), out[2]);
  }
}

void signals_to_light(const Coding coding, int row, const cv::Mat1f& colours, const ToneMap& tones, cv::Mat1f& light) {
  constexpr int terms = decltype(tones.dark)::rows;
  Vector dark[terms], bright[terms];
  for (int i = 0; i < terms; ++i) {
    dark[i] = all(tones.dark[i]);
    bright[i] = all(tones.bright[i]);
  }
  const int16_t* y = coding.line(0, row);
  const std::array in{colours[0], colours[1], colours[2]};
  const std::array out{light[0], light[1], light[2]};
  for (int64_t x = 0, width = coding.frame.width; x < width; x += lanes) {
    const Vector grey = hn::MulAdd(steps_from(coding.black, y + x), all(coding.grey_of_y), all(-ToneMap::joint));
    Vector signal[3], root[3];
    UNROLLED for (int channel = 0; channel < 3; ++channel) {
      const Vector sum = hn::Add(grey, hn::LoadU(floats, in[channel] + x));
      signal[channel] = hn::Clamp(sum, all(-ToneMap::joint), all(ToneMap::highest_signal - ToneMap::joint));
    }
    UNROLLED for (int i = 0; i < terms; ++i) {
      UNROLLED for (int channel = 0; channel < 3; ++channel) {
        const Vector term = hn::IfThenElse(hn::Lt(signal[channel], all(0)), dark[i], bright[i]);
        root[channel] = i == 0 ? term : hn::MulAdd(root[channel], signal[channel], term);
      }
    }
    UNROLLED for (int channel = 0; channel < 3; ++channel)
        hn::StoreU(hn::Mul(root[channel], root[channel]), floats, out[channel] + x);
  }
}

/// The brightest channel decides how far all three are dimmed, which keeps the hue.
HWY_INLINE Vector dimming_of(Vector brightest) {
  const Vector over = hn::Max(brightest, all(ToneMap::knee));
  return hn::Div(hn::MulAdd(over, all(ToneMap::gain), all(ToneMap::gain * ToneMap::a)),
                 hn::Mul(hn::Add(over, all(ToneMap::b)), over));
}

/// Leaves the root of the light that an ordinary screen shows.
void fit_to_the_screen(const cv::Matx33f to_bt709, int64_t width, cv::Mat1f& light) {
  float *blues = light[0], *greens = light[1], *reds = light[2];
  for (int64_t x = 0; x < width; x += lanes) {
    const Vector r = hn::LoadU(floats, reds + x), g = hn::LoadU(floats, greens + x), b = hn::LoadU(floats, blues + x);
    const auto mixed = [&](int i) HWY_ATTR {
      return hn::MulAdd(r, all(to_bt709(i, 0)), hn::MulAdd(g, all(to_bt709(i, 1)), hn::Mul(b, all(to_bt709(i, 2)))));
    };
    const Vector red = mixed(0), green = mixed(1), blue = mixed(2);
    const Vector dimming = dimming_of(hn::Max(red, hn::Max(green, blue)));
    const auto store = [&](Vector channel, float* to) HWY_ATTR {
      hn::StoreU(hn::Sqrt(hn::Clamp(hn::Mul(channel, dimming), all(0), all(1))), floats, to + x);
    };
    store(red, reds);
    store(green, greens);
    store(blue, blues);
  }
}

void roots_to_levels(const decltype(ToneMap::levels) curve, const float* roots, int64_t length, uint8_t* out) {
  const hn::Rebind<uint8_t, Floats> bytes;
  for (int64_t x = 0; x < length; x += lanes) {
    const Vector root = hn::LoadU(floats, roots + x);
    Vector level = all(curve[0]);
    UNROLLED for (int i = 1; i < curve.rows; ++i) level = hn::MulAdd(level, root, all(curve[i]));
    // Beside this large number, a float's last bits are a rounded whole number.
    const auto whole = hn::BitCast(hn::RebindToUnsigned<Floats>(), hn::Add(level, all(0x1.8p23)));
    hn::StoreU(hn::TruncateTo(bytes, whole), bytes, out + x);
  }
}

void convert_hdr_rows(const AVFrame& frame, cv::Mat& image) {
  const Coding coding(frame);
  const ToneMap tones(frame);
  const int room = static_cast<int>(cv::alignSize(frame.width, 2 * lanes));
  cv::Mat1f colours(3, room), light(3, room, 0.0F);
  cv::Mat1b levels(3, room);
  std::array<const uint8_t*, 3> planes{levels[0], levels[1], levels[2]};
  for (int row = 0; row < frame.height; ++row) {
    if (row % coding.rows_a_colour == 0) spread_colours(coding, row, colours);
    signals_to_light(coding, row, colours, tones, light);
    fit_to_the_screen(tones.to_bt709, frame.width, light);
    roots_to_levels(tones.levels, light[0], int64_t{3} * room, levels[0]);
    cv::hal::merge8u(planes.data(), image.ptr(row), frame.width, 3);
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
