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
  for (const std::string pair : {"ankle", "knee", "hip", "shoulder", "ear"}) {
    const std::optional<Point> middle = middle_of(person, pair);
    if (!middle) return std::nullopt;
    chain.push_back(*middle);
  }
  double along = 0;
  for (size_t i = 1; i < chain.size(); ++i) along += cv::norm(chain[i] - chain[i - 1]);
  return Reach{static_cast<float>(along), static_cast<float>(cv::norm(chain.back() - chain.front()))};
}

/// Returns a person's standing height in pixels, from the frames in which they are straightest.
std::optional<double> standing_height(std::span<const Sample> samples) {
  // The ears are 7.5% of the height under the crown, and networks mark the ankles about 6% over the floor.
  constexpr double ankles_to_ears = 0.865;
  std::vector<Reach> reaches;
  std::vector<float> straightness, lengths;
  for (const Sample& sample : samples) {
    const std::optional<Reach> reach = reach_of(*sample.body);
    if (!reach || reach->along == 0) continue;
    reaches.push_back(*reach);
    straightness.push_back(reach->straight / reach->along);
  }
  if (reaches.empty()) return std::nullopt;
  const float enough = std::min(0.98F, quantile(straightness, 0.8));
  for (size_t i = 0; i < reaches.size(); ++i) {
    if (straightness[i] >= enough) lengths.push_back(reaches[i].along);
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

Scale measured(Scale scale, const Motion& motion) {
  if (scale.pixels > 0) return scale;
  if (!scale.person) scale.person = main_mover(motion);
  if (!scale.person || !motion.contains(*scale.person)) fail("a height gives no scale, since its person is not seen");
  const std::optional<double> height = standing_height(motion.at(*scale.person));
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
