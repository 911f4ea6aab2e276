#pragma once

#include <opencv2/core/matx.hpp>

#include "media/ffmpeg.h"

namespace posescope {

/// Tells whether a frame is in one of BT.2100's two kinds of HDR: PQ or HLG.
bool is_hdr(const AVFrame& frame);

/// Holds the way from an HDR signal to ordinary colours, as polynomials, which vectors work out quickly. Light is 1 at
/// HDR's reference white of 203 cd/m². A polynomial's highest power comes first.
struct ToneMap {
  explicit ToneMap(const AVFrame& frame);

  /// These give the root of the light, from a signal less the `joint`, where HLG's two curves meet.
  static constexpr float joint = 0.5F, highest_signal = 1.1F;
  cv::Vec<float, 9> dark, bright;

  cv::Matx33f to_bt709;

  /// Light over the `knee` becomes gain × (light + a) / (light + b), which is smooth there, and reaches 1 at the
  /// `peak`.
  static constexpr float knee = 0.75F, peak = 10;
  static constexpr float a = -knee * knee * (peak - 1) / (knee * knee - 2 * knee + peak),
                         b = (knee * knee - 2 * knee * peak + peak) / (peak - 1), gain = (peak + b) / (peak + a);

  cv::Vec<float, 7> levels;  // This gives 0 to 255, as BT.1886 shows them, from the root of the light.
};

}  // namespace posescope
