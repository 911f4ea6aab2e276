#include "media/hdr.h"

#include <numbers>
#include <opencv2/core.hpp>
extern "C" {
#include <libavutil/csp.h>
}

namespace posescope {
namespace {

constexpr double reference_white = 203;

/// These two give a signal's light in cd/m², as BT.2100 defines it.
double light_of_pq(double signal) {
  const double root = std::pow(signal, 1 / 78.84375);
  return 10000 * std::pow(std::max(root - 0.8359375, 0.0) / (18.8515625 - 18.6875 * root), 1 / 0.1593017578125);
}

/// The display has 1,000 cd/m². Its gamma acts on each channel, as in FFmpeg's zscale.
double light_of_hlg(double signal) {
  const double scene =
      signal <= 0.5 ? signal * signal / 3 : (std::exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12;
  return 1000 * std::pow(scene, 1.2);
}

/// Returns the polynomial that meets a curve at Chebyshev's points. Both ends are among them, so black stays black.
template <int Terms, class Curve>
cv::Vec<float, Terms> polynomial_of(const Curve& curve, double from, double to) {
  cv::Matx<double, Terms, Terms> powers;
  cv::Vec<double, Terms> values;
  for (int point = 0; point < Terms; ++point) {
    const double x = std::lerp(from, to, (1 - std::cos(std::numbers::pi * point / (Terms - 1))) / 2);
    for (int term = 0; term < Terms; ++term) powers(point, term) = std::pow(x, Terms - 1 - term);
    values[point] = curve(x);
  }
  return powers.solve(values, cv::DECOMP_LU);
}

/// Returns the matrix from linear red, green and blue to CIE's XYZ. HDR that names no primaries has BT.2020's.
cv::Matx33d to_xyz(AVColorPrimaries named) {
  const AVColorPrimariesDesc* known = av_csp_primaries_desc_from_id(named);
  if (known == nullptr) known = av_csp_primaries_desc_from_id(AVCOL_PRI_BT2020);
  const auto xyz = [](AVCIExy place) {
    return cv::Vec3d(av_q2d(place.x), av_q2d(place.y), 1 - av_q2d(place.x) - av_q2d(place.y));
  };
  const cv::Vec3d r = xyz(known->prim.r), g = xyz(known->prim.g), b = xyz(known->prim.b), white = xyz(known->wp);
  const cv::Matx33d primaries(r[0], g[0], b[0], r[1], g[1], b[1], r[2], g[2], b[2]);
  return primaries * cv::Matx33d::diag(primaries.inv() * (white / white[1]));
}

}  // namespace

bool is_hdr(const AVFrame& frame) {
  return frame.color_trc == AVCOL_TRC_SMPTE2084 || frame.color_trc == AVCOL_TRC_ARIB_STD_B67;
}

ToneMap::ToneMap(const AVFrame& frame) {
  const auto light_of = frame.color_trc == AVCOL_TRC_SMPTE2084 ? light_of_pq : light_of_hlg;
  const auto root_of_light = [&](double past_joint) {
    return std::sqrt(light_of(joint + past_joint) / reference_white);
  };
  dark = polynomial_of<9>(root_of_light, -joint, 0);
  bright = polynomial_of<9>(root_of_light, 0, highest_signal - joint);
  to_bt709 = to_xyz(AVCOL_PRI_BT709).inv() * to_xyz(frame.color_primaries);
  levels = polynomial_of<7>([](double root) { return 255 * std::pow(root, 2 / 2.4); }, 0, 1);
}

}  // namespace posescope
