#include "kinematics/scale.h"

#include "base/error.h"

namespace posescope {
namespace {

/// Holds the length of the body from the ankles to the ears, along its limbs and in a straight line.
struct Reach {
  float along, straight;
};

std::optional<Reach> reach_of(const Pose& person) {
  // A pair of joints counts as its middle, which lies in the body's own plane.
  std::vector<Point> chain;
  for (const Pair pair : {Pair::ankles, Pair::knees, Pair::hips, Pair::shoulders, Pair::ears}) {
    const std::optional<Point> middle = middle_of(person, pair);
    if (!middle) return std::nullopt;
    chain.push_back(*middle);
  }
  double along = 0;
  for (size_t i = 1; i < chain.size(); ++i) along += cv::norm(chain[i] - chain[i - 1]);
  return Reach{static_cast<float>(along), static_cast<float>(cv::norm(chain.back() - chain.front()))};
}

/// Returns a person's standing height in pixels, from the frames in which they are straightest.
std::optional<double> standing_height(std::span<const Sample> samples, cv::Size first_frame) {
  // The ears are 7.5% of the height under the crown, and networks mark the ankles about 6% over the floor.
  constexpr double ankles_to_ears = 0.865;
  std::vector<float> alongs, straightness, lengths;
  for (const Sample& sample : samples) {
    const std::optional<Reach> reach = reach_of(*sample.body);
    const std::optional<double> pixel = pixel_size(sample, first_frame);
    if (!reach || reach->along == 0 || !pixel) continue;
    alongs.push_back(reach->along * static_cast<float>(*pixel));
    straightness.push_back(reach->straight / reach->along);
  }
  if (alongs.empty()) return std::nullopt;
  const float enough = std::min(0.98F, quantile(straightness, 0.8));
  for (size_t i = 0; i < alongs.size(); ++i) {
    if (straightness[i] >= enough) lengths.push_back(alongs[i]);
  }
  // From the front, a crouch looks straight too, but shorter.
  return quantile(lengths, 0.85) / ankles_to_ears;
}

}  // namespace

Scale line_scale(Point from, Point to, double metres) {
  const double pixels = cv::norm(to - from);
  if (!(pixels >= 1 && metres > 0 && std::isfinite(pixels + metres)))
    fail("a scale needs two different points, and a positive length in metres");
  return {metres, std::array{from, to}, std::nullopt, pixels};
}

Scale Scale::resized(float factor) const {
  Scale scale = *this;
  scale.pixels *= factor;
  if (line) scale.line = {(*line)[0] * factor, (*line)[1] * factor};
  return scale;
}

std::optional<double> pixel_size(const Sample& sample, cv::Size first_frame) {
  if (sample.size.empty() || first_frame.empty()) return 1;
  if (std::abs(sample.size.aspectRatio() / first_frame.aspectRatio() - 1) > 0.01) return std::nullopt;
  return static_cast<double>(first_frame.width) / sample.size.width;
}

Scale measured(Scale scale, const Motion& motion, cv::Size first_frame) {
  if (scale.pixels > 0) return scale;
  if (!scale.person) scale.person = main_mover(motion);
  if (!scale.person || !motion.contains(*scale.person)) fail("a height gives no scale, since its person is not seen");
  const std::optional<double> height = standing_height(motion.at(*scale.person), first_frame);
  if (!height)
    fail("a height gives no scale, since id {} is never seen from head to foot; give a line of known length instead",
         *scale.person);
  scale.pixels = std::round(*height * 10) / 10;
  return scale;
}

std::string describe_scale(const Scale& scale) {
  if (scale.line) return fmt::format("a line of {:g} m", scale.metres);
  return fmt::format("a height of {:g} m for #{}", scale.metres, scale.person.value_or(0));
}

}  // namespace posescope
