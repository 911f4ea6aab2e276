#include "tracking/appearance.h"

#include <algorithm>
#include <numeric>

namespace posescope {
namespace {

constexpr double fading_seconds = 2;  // Colours follow someone who turns around.
constexpr double longest_step = 0.2;  // One frame after a gap must not outweigh the past.
constexpr int first_samples = 5;      // So many count alike, since one alone may be poor.
constexpr int light_bins = 5, tint_bins = 9;
constexpr size_t torso = 1;
// Samples stay this far within each part, so that they miss the background: as shares of the face's box, the
// shoulders' breadth and a limb's length.
constexpr float head_reach = 0.7F, torso_reach = 0.3F, limb_reach = 0.06F;

/// Adds pixels on the way from `from` to `to`, and up to `aside` off it.
void add_strip(std::vector<Point>& places, Point from, Point to, Point aside) {
  for (const float along : {0.15F, 0.25F, 0.35F, 0.45F, 0.55F, 0.65F, 0.75F, 0.85F}) {
    for (const float across : {-1.0F, -0.5F, 0.0F, 0.5F, 1.0F})
      places.push_back(from + (to - from) * along + aside * across);
  }
}

void add_middle(std::vector<Point>& places, Point centre, float reach) {
  add_strip(places, centre - Point(0, reach), centre + Point(0, reach), {head_reach * reach, 0});
}

std::array<std::vector<Point>, 5> places_of(const Pose& person) {
  std::array<std::vector<Point>, 5> places;
  if (const Box head = head_box(person); !head.empty())
    add_middle(places[0], centre_of(head), head_reach * std::max(head.width, head.height));

  const Torso trunk(person);
  if (trunk.neck && trunk.pelvis) {
    const Point breadth = trunk.left_shoulder.value() - trunk.right_shoulder.value();
    add_strip(places[torso], *trunk.neck, *trunk.pelvis, breadth * torso_reach);
  }

  size_t part = torso;
  for (const auto& [upper, lower] :
       {std::pair{Pair::shoulders, Pair::elbows}, {Pair::hips, Pair::knees}, {Pair::knees, Pair::ankles}}) {
    ++part;
    for (const Side side : both_sides) {
      const std::optional<Point> from = person.seen(joint_of(upper, side)), to = person.seen(joint_of(lower, side));
      if (from && to) add_strip(places[part], *from, *to, Point(to->y - from->y, from->x - to->x) * limb_reach);
    }
  }
  if (person.joint(Joint::left_hip) == nullptr)  // A hand, or a skeleton without names, has no torso.
    add_middle(places[torso], centre_of(person.box), std::min(person.box.width, person.box.height) / 4);
  return places;
}

/// Tint is apart from brightness, which counts only coarsely, so that a shadow or a new exposure changes little.
cv::Vec3f bin_of(cv::Vec3f bgr) {
  constexpr float black = 48;        // Under this sum of levels, a tint is noise.
  constexpr float tint_gain = 1.5F;  // Clothes are seldom vivid enough to reach the outer bins.
  const float sum = bgr[0] + bgr[1] + bgr[2] + black;
  const auto tint = [&](float difference) { return (0.5F + tint_gain * difference / sum) * (tint_bins - 1); };
  return {std::log2(sum / black), tint(bgr[2] - bgr[1]), tint(bgr[1] - bgr[0])};
}

/// Each pixel is spread over the eight bins around its colour.
std::vector<float> histogram(const std::vector<Point>& places, const cv::Mat& image) {
  constexpr std::array sizes{light_bins, tint_bins, tint_bins};
  std::vector<float> shares(size_t{light_bins} * tint_bins * tint_bins);
  for (const Point place : places) {
    if (!inside(place, image.size())) continue;
    const cv::Vec3f bin = bin_of(image.at<cv::Vec3b>(cv::Point(place)));
    for (int corner = 0; corner < 8; ++corner) {
      float weight = 1;
      int index = 0;
      for (int axis = 0; axis < 3; ++axis) {
        const float at = std::clamp(bin[axis], 0.0F, static_cast<float>(sizes[axis]) - 1.001F);
        const int nearest = static_cast<int>(at) + (corner >> axis & 1);
        weight *= 1 - std::abs(at - static_cast<float>(nearest));
        index = index * sizes[axis] + nearest;
      }
      shares[index] += weight;
    }
  }
  const float total = std::accumulate(shares.begin(), shares.end(), 0.0F);
  for (float& share : shares) share /= total;
  return total > 0 ? shares : std::vector<float>();
}

}  // namespace

Appearance::Appearance(const Pose& person, const cv::Mat& image) {
  std::ranges::transform(places_of(person), parts_.begin(), [&](const std::vector<Point>& places) {
    return Part{histogram(places, image), 1};
  });
}

std::optional<Appearance::Similarity> Appearance::similarity(const Appearance& other) const {
  float sum = 0, weights = 0, least = 1;
  for (size_t part = 0; part < parts_.size(); ++part) {
    const std::vector<float>&ours = parts_[part].shares, &theirs = other.parts_[part].shares;
    if (ours.empty() || theirs.empty()) continue;
    const float weight = part == torso ? 2 : 1;
    float shared = 0;
    for (size_t bin = 0; bin < ours.size(); ++bin) shared += std::min(ours[bin], theirs[bin]);
    least = std::min(least, shared);
    sum += weight * shared;
    weights += weight;
  }
  return weights > 0 ? std::optional(Similarity{sum / weights, least}) : std::nullopt;
}

void Appearance::learn(const Appearance& appearance, double seconds) {
  for (size_t i = 0; i < parts_.size(); ++i) {
    Part& part = parts_[i];
    const std::vector<float>& seen = appearance.parts_[i].shares;
    if (seen.empty()) continue;
    if (part.shares.empty()) part = {seen, 0};
    auto weight = static_cast<float>(std::min(seconds, longest_step) / fading_seconds);
    if (++part.samples <= first_samples) weight = static_cast<float>(1.0 / part.samples);
    for (size_t bin = 0; bin < seen.size(); ++bin) part.shares[bin] += (seen[bin] - part.shares[bin]) * weight;
  }
}

void Appearance::add(const Appearance& other) {
  for (size_t i = 0; i < parts_.size(); ++i) {
    Part& part = parts_[i];
    const Part& seen = other.parts_[i];
    if (seen.shares.empty()) continue;
    if (part.shares.empty()) part = {seen.shares, 0};
    part.samples += seen.samples;
    const float weight = static_cast<float>(seen.samples) / static_cast<float>(part.samples);
    for (size_t bin = 0; bin < seen.shares.size(); ++bin)
      part.shares[bin] += (seen.shares[bin] - part.shares[bin]) * weight;
  }
}

float likeness(const Appearance& a, const Appearance& b) { return a.similarity(b).value_or(unknown_similarity).mean; }

bool alike_all_over(const Appearance& a, const Appearance& b) {
  return a.similarity(b).value_or(unknown_similarity).least >= unknown_similarity.least;
}

}  // namespace posescope
