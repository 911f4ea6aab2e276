#include "kinematics/speed.h"

namespace posescope {
namespace {

constexpr double least_jitter = 0.03;  // A network moves a joint by this many lengths of the trunk.

/// A fix is one measurement of a joint's place.
struct Fix {
  size_t sample;
  double time;
  cv::Point2d at;
  double jitter;         // This is in pixels.
  double roughness = 1;  // The joint shakes so many times as much as that hereabouts.
};

template <class Item>
std::span<const Item> around(const std::vector<Item>& all, size_t middle, size_t reach) {
  const size_t first = middle - std::min(middle, reach);
  return std::span(all).subspan(first, std::min(all.size(), middle + reach + 1) - first);
}

/// An editor that fills 25 frames up to 30 shows each a little early or late. They were filmed at even steps.
void even_out_times(std::vector<Fix>& fixes) {
  constexpr size_t reach = 5;
  const std::vector<Fix> shown = fixes;
  for (size_t i = 1; i + 1 < shown.size(); ++i) {
    const std::span<const Fix> near = around(shown, i, std::min({reach, i, shown.size() - 1 - i}));
    const size_t frames = near.back().sample - near.front().sample + 1;
    if (frames == near.size()) continue;
    // With equal weights, part of the filling's pattern would remain.
    const double peak = static_cast<double>(near.size() + 1) / 2;
    double mean = 0;
    for (double place = 1; const Fix& fix : near) mean += fix.time * (peak - std::abs(place++ - peak)) / (peak * peak);
    const double frame_time = (near.back().time - near.front().time) / static_cast<double>(frames - 1);
    if (std::abs(mean - shown[i].time) < frame_time / 2) fixes[i].time = mean;
  }
}

/// Finds how much the joint shakes around each fix. A smooth movement has hardly any third differences.
void measure_roughness(std::vector<Fix>& fixes) {
  constexpr double reach = 0.5;
  constexpr double jitter_per_difference = 0.4;  // Noise has third differences of √20 σ, and jitter is about 2σ.
  struct Roughness {
    double time;
    float pixels;
  };
  std::vector<Roughness> all;
  for (size_t i = 3; i < fixes.size(); ++i) {
    const cv::Point2d third = fixes[i].at - 3 * fixes[i - 1].at + 3 * fixes[i - 2].at - fixes[i - 3].at;
    all.push_back({(fixes[i - 1].time + fixes[i - 2].time) / 2, static_cast<float>(cv::norm(third))});
  }
  for (Fix& fix : fixes) {
    std::vector<float> near;
    for (const Roughness& one : within<Roughness>(all, {fix.time - reach, fix.time + reach}))
      near.push_back(one.pixels);
    if (fix.jitter > 0)
      fix.roughness = std::fmax(1, quantile(std::move(near), 0.5) * jitter_per_difference / fix.jitter);
  }
}

/// A limb takes some frames to gather speed or to lose it, so a step that neither of its neighbours bears out is the
/// network's. It gets the usual velocity thereabouts, and the later places move with it.
void remove_leaps(std::vector<Fix>& fixes) {
  constexpr double most_gain = 1.4;
  constexpr double longest_step = 0.11;  // In a longer one, a whole movement can start and end.
  std::vector<cv::Point2d> velocities;
  for (size_t i = 1; i < fixes.size(); ++i)
    velocities.push_back((fixes[i].at - fixes[i - 1].at) / (fixes[i].time - fixes[i - 1].time));
  for (size_t i = 0; velocities.size() > 2 && i < velocities.size(); ++i) {
    const double seconds = fixes[i + 1].time - fixes[i].time, speed = cv::norm(velocities[i]);
    double borne_out = 0;
    for (const cv::Point2d& other : around(velocities, i, 1)) {
      if (&other != &velocities[i]) borne_out = std::fmax(borne_out, other.dot(velocities[i]) / speed);
    }
    cv::Point2d velocity = velocities[i];
    if (seconds < longest_step && speed > most_gain * borne_out + fixes[i].jitter / seconds) {
      std::vector<float> across, down;
      // A misplaced frame spoils two steps, so it takes five to outvote it, even at an end.
      for (const cv::Point2d& other : around(velocities, std::max<size_t>(std::min(i, velocities.size() - 3), 2), 2)) {
        across.push_back(static_cast<float>(other.x));
        down.push_back(static_cast<float>(other.y));
      }
      velocity = {quantile(across, 0.5), quantile(down, 0.5)};
    }
    fixes[i + 1].at = fixes[i].at + velocity * seconds;
  }
}

struct Velocity {
  cv::Point2d value;  // This is in pixels a second.
  double doubt;       // The jitter can put it off by this much.
};

/// Fits a straight line to the joint's places, over `reach` seconds to each side and over one frame at least.
Velocity fit_velocity(std::span<const Fix> fixes, size_t middle, double reach) {
  const auto is_near = [&](size_t other) { return std::abs(fixes[other].time - fixes[middle].time) <= reach; };
  size_t first = middle, last = middle;
  while (first > 0 && (first == middle || is_near(first - 1))) --first;
  while (last + 1 < fixes.size() && (last == middle || is_near(last + 1))) ++last;
  const std::span<const Fix> near = fixes.subspan(first, last - first + 1);
  double mean_time = 0, spread = 0;
  for (const Fix& fix : near) mean_time += fix.time / static_cast<double>(near.size());
  cv::Point2d slope;
  for (const Fix& fix : near) {
    const double offset = fix.time - mean_time;
    slope += (fix.at - fixes[middle].at) * offset;
    spread += offset * offset;
  }
  return {slope / spread, fixes[middle].jitter / std::sqrt(spread)};
}

/// Takes the longest fit that agrees with all shorter ones, which is Lepski's method. That evens out the jitter of a
/// slow movement, and keeps the peak of a throw. Where the joint shakes, a fit is too short until it is as sure as the
/// shortest would be on a clean track.
double speed_at(std::span<const Fix> fixes, size_t middle) {
  const double clean_doubt = fit_velocity(fixes, middle, 0).doubt;
  std::vector<Velocity> fits;
  for (const double reach : {0.02, 0.04, 0.07, 0.12, 0.2}) {
    const Velocity fit = fit_velocity(fixes, middle, reach + same_time);
    const auto disagrees = [&](const Velocity& shorter) { return cv::norm(fit.value - shorter.value) > shorter.doubt; };
    std::erase_if(fits, [&](const Velocity& shorter) { return shorter.doubt * fixes[middle].roughness > clean_doubt; });
    if (std::ranges::any_of(fits, disagrees)) break;
    fits.push_back(fit);
  }
  // The longest that agrees has flattened a peak by as much as the test lets pass, so the one before counts equally.
  return cv::norm(fits.back().value + fits[fits.size() - std::min<size_t>(fits.size(), 2)].value) / 2;
}

/// Takes samples of consecutive frames, in all of which the joint is seen.
void measure_run(std::span<const Sample> samples, int joint, std::span<double> speeds) {
  std::vector<Fix> fixes;
  for (size_t i = 0; i < samples.size(); ++i) {
    const Sample& sample = samples[i];
    if (fixes.empty() || (!sample.repeated && sample.time > fixes.back().time))
      fixes.push_back({i, sample.time, sample.body->keypoints[joint].at, least_jitter * sample.trunk});
  }
  if (fixes.size() < 2) return;
  // A network's first sight of a joint is its worst, since no earlier pose has placed the crop.
  if (fixes.size() > 3) fixes.erase(fixes.begin());
  even_out_times(fixes);
  measure_roughness(fixes);
  remove_leaps(fixes);
  for (size_t i = 0; i < fixes.size(); ++i) {
    const size_t start = i > 0 ? fixes[i].sample : 0, end = i + 1 < fixes.size() ? fixes[i + 1].sample : samples.size();
    // Nothing beyond an end bears it out, so it is no faster than the frame next to it.
    double speed = speed_at(fixes, i);
    if (i == 0) speed = std::min(speed, speed_at(fixes, 1));
    if (i + 1 == fixes.size()) speed = std::min(speed, speed_at(fixes, i - 1));
    std::ranges::fill(speeds.subspan(start, end - start), speed);
  }
}

}  // namespace

std::vector<double> speeds_of(std::span<const Sample> samples, int joint) {
  std::vector<double> speeds(samples.size(), NAN);
  const auto is_seen = [&](const Sample& sample) {
    const Keypoint& keypoint = sample.body->keypoints[joint];
    return keypoint.score >= default_confidence && std::isfinite(keypoint.at.x + keypoint.at.y);
  };
  const auto breaks = [&](const Sample& a, const Sample& b) {
    return b.frame != a.frame + 1 || a.size != b.size || !is_seen(a) || !is_seen(b);
  };
  for (size_t first = 0; first < samples.size();) {
    const std::span<const Sample> rest = samples.subspan(first);
    const size_t length = length_of_run(rest, breaks);
    measure_run(rest.first(length), joint, std::span(speeds).subspan(first, length));
    first += length;
  }
  return speeds;
}

}  // namespace posescope
