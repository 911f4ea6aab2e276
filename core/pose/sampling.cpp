// Highway compiles this file once per instruction set. All give the same numbers, since none fuses a product with a
// sum.
#include "pose/sampling.h"

#include <cstring>
#include <opencv2/core.hpp>
#include <utility>

// clang-format off
#include "base/vector_targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "pose/sampling.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// clang-format on

HWY_BEFORE_NAMESPACE();
namespace posescope::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr int batch = 128;  // This many places are sampled at a time.
constexpr int widest_vector = 16;

/// Writes the levels at `start` + n × `delta` into place n of the three `rows`: red, green and blue. Their length is a
/// multiple of `widest_vector`.
void sample_line(const cv::Mat& image, Point start, Point delta, const Sampling sampling, cv::Mat1f& rows) {
  const hn::ScalableTag<float> f;
  const hn::RebindToSigned<decltype(f)> i;
  constexpr int vector_width = hn::MaxLanes(f);
  const auto zero = hn::Zero(f), last_x = hn::Set(f, static_cast<float>(image.cols - 1)),
             last_y = hn::Set(f, static_cast<float>(image.rows - 1));
  const auto row_bytes = hn::Set(i, static_cast<int>(image.step));
  const int64_t bytes = (image.rows - 1) * static_cast<int64_t>(image.step) + int64_t{3} * image.cols;
  const uchar* pixels = image.data;
  const std::array rgb{rows[0], rows[1], rows[2]};
  const auto mix = [](auto a, auto b, auto weight) HWY_ATTR { return hn::Add(hn::Mul(hn::Sub(b, a), weight), a); };

  for (int first = 0; first < rows.cols; first += batch) {
    const int count = std::min(batch, rows.cols - first);
    // Each place gets the offsets of the rows above and below it, its weights, and whether it is in the frame.
    HWY_ALIGN int32_t offsets[2][batch];
    HWY_ALIGN float across[batch], down[batch], kept[batch];
    for (int n = 0; n < count; n += vector_width) {
      const auto along = hn::Iota(f, static_cast<float>(first + n));
      const auto x = hn::Add(hn::Set(f, start.x), hn::Mul(hn::Set(f, delta.x), along)),
                 y = hn::Add(hn::Set(f, start.y), hn::Mul(hn::Set(f, delta.y), along));
      const auto held_x = hn::IfThenElseZero(hn::Gt(x, zero), hn::Min(x, last_x)),
                 held_y = hn::IfThenElseZero(hn::Gt(y, zero), hn::Min(y, last_y));  // A NaN gives 0.
      const auto left = hn::ConvertTo(i, held_x), top = hn::ConvertTo(i, held_y);
      const auto above = hn::Add(hn::Mul(top, row_bytes), hn::Mul(left, hn::Set(i, 3)));
      hn::Store(above, i, offsets[0] + n);
      hn::Store(hn::Add(above, hn::IfThenElseZero(hn::RebindMask(i, hn::Lt(held_y, last_y)), row_bytes)), i,
                offsets[1] + n);
      hn::Store(hn::Sub(held_x, hn::ConvertTo(f, left)), f, across + n);
      hn::Store(hn::Sub(held_y, hn::ConvertTo(f, top)), f, down + n);
      const auto in_frame = hn::And(hn::Eq(x, held_x), hn::Eq(y, held_y));
      hn::Store(sampling.repeat_edges ? hn::Set(f, 1) : hn::IfThenElseZero(in_frame, hn::Set(f, 1)), f, kept + n);
    }

    // Each pair is the pixels to the left and right of a place. Plain loads are quicker than most processors' gather
    // instructions. Past a row's last pixel they read bytes that have no weight.
    HWY_ALIGN int32_t pairs[2][batch][2];
    for (int row = 0; row < 2; ++row) {
      for (int n = 0; n < count; ++n) {
        const int64_t offset = offsets[row][n];
        uint64_t pair = 0;
        if (HWY_LIKELY(offset <= bytes - 8))
          std::memcpy(&pair, pixels + offset, 8);
        else
          for (int64_t byte = bytes; byte-- > offset;) pair = pair << 8 | pixels[byte];
        std::memcpy(pairs[row][n], &pair, 8);
      }
    }

    for (int n = 0; n < count; n += vector_width) {
      hn::Vec<decltype(i)> words[2][2];
      for (int row = 0; row < 2; ++row) hn::LoadInterleaved2(i, pairs[row][n], words[row][0], words[row][1]);
      _Pragma("GCC unroll 3") for (int channel = 0; channel < 3; ++channel) {
        const auto level = [&](int row, int byte) HWY_ATTR {
          return hn::ConvertTo(f, hn::And(hn::ShiftRightSame(words[row][byte / 4], byte % 4 * 8), hn::Set(i, 255)));
        };
        const auto between = [&](int row) HWY_ATTR {
          return mix(level(row, 2 - channel), level(row, 5 - channel), hn::Load(f, across + n));
        };
        const auto value =
            hn::Mul(hn::Round(mix(between(0), between(1), hn::Load(f, down + n))), hn::Load(f, kept + n));
        const auto scaled = hn::Mul(value, hn::Set(f, sampling.scale[channel]));
        hn::StoreU(hn::Add(scaled, hn::Set(f, sampling.offset[channel])), f, rgb[channel] + first + n);
      }
    }
  }
}

/// Writes three rows as the channels of so many pixels, which have these strides.
void store_pixels(std::array<const float*, 3> rows, int64_t count, int64_t pixel_stride, int64_t channel_stride,
                  float* out) {
  const hn::ScalableTag<float> f;
  constexpr int vector_width = hn::MaxLanes(f);
  int64_t n = 0;
  for (; pixel_stride == 3 && channel_stride == 1 && n + vector_width <= count; n += vector_width)
    hn::StoreInterleaved3(hn::LoadU(f, rows[0] + n), hn::LoadU(f, rows[1] + n), hn::LoadU(f, rows[2] + n), f,
                          out + 3 * n);
  for (int channel = 0; channel < 3; ++channel) {
    float* first = out + channel * channel_stride;
    if (pixel_stride == 1)
      std::copy_n(rows[channel], count, first);
    else
      for (int64_t rest = n; rest < count; ++rest) first[rest * pixel_stride] = rows[channel][rest];
  }
}

}  // namespace posescope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace posescope {

HWY_EXPORT(sample_line);
HWY_EXPORT(store_pixels);

namespace {

thread_local SharedSampling::ParallelFor parallel_rows = [](int64_t count, const std::function<void(int64_t)>& job) {
  for (int64_t i = 0; i < count; ++i) job(i);
};

/// Makes grey those of the places at `start` + n × `delta` that lie in the circle.
void paint_out(const Circle& circle, Point start, Point delta, const Sampling& sampling, cv::Mat1f& rows) {
  constexpr float grey = 128;
  const Point to_centre = circle.centre - start;
  const double length = cv::norm(delta), along = to_centre.ddot(delta) / length,
               aside = to_centre.cross(delta) / length;
  const double half_chord = std::sqrt(circle.radius * circle.radius - aside * aside);
  const double first = std::ceil((along - half_chord) / length), end = std::floor((along + half_chord) / length) + 1;
  if (!(first < rows.cols && end > 0)) return;  // They are NaN if the line misses the circle.
  const cv::Range places(static_cast<int>(std::max(first, 0.0)), static_cast<int>(std::min<double>(end, rows.cols)));
  for (int channel = 0; channel < 3; ++channel) {
    std::fill(rows[channel] + places.start, rows[channel] + places.end,
              grey * sampling.scale[channel] + sampling.offset[channel]);
  }
}

}  // namespace

SharedSampling::SharedSampling(ParallelFor spread) : before_(std::exchange(parallel_rows, std::move(spread))) {}

SharedSampling::~SharedSampling() { parallel_rows = std::move(before_); }

void sample(const cv::Mat& image, const Crop& crop, const Sampling& sampling, const Tensor& out) {
  const int64_t height = out.shape[0], width = out.shape[1], inset = sampling.to_last_pixel ? 1 : 0;
  const Point origin = crop.to_frame({0, 0});
  const Point right = (crop.to_frame({1, 0}) - origin) / static_cast<float>(width - inset),
              down = (crop.to_frame({0, 1}) - origin) / static_cast<float>(height - inset);
  constexpr int64_t band = 16;  // A thread takes this many rows at a time.
  parallel_rows((height + band - 1) / band, [&](int64_t index) {
    cv::Mat1f levels(3, static_cast<int>(cv::alignSize(width, HWY_NAMESPACE::widest_vector)));
    std::array<const float*, 3> channels{levels[0], levels[1], levels[2]};
    if (sampling.bgr) std::swap(channels[0], channels[2]);
    for (int64_t row = index * band; row < std::min((index + 1) * band, height); ++row) {
      const Point start = origin + down * static_cast<float>(row);
      HWY_DYNAMIC_DISPATCH(sample_line)(image, start, right, sampling, levels);
      for (const Circle& circle : crop.painted) paint_out(circle, start, right, sampling, levels);
      HWY_DYNAMIC_DISPATCH(store_pixels)
      (channels, width, out.strides[1], out.strides[2], out.floats() + row * out.strides[0]);
    }
  });
}

}  // namespace posescope
#endif
