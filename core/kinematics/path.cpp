#include "kinematics/path.h"

#include <algorithm>

namespace posescope {
namespace {

bool is_seen(const Sample& sample, int joint) { return sample.body->keypoints[joint].score >= default_confidence; }

struct Velocity {
  cv::Point2d value;  // This is in pixels a second.
  double doubt;       // A network's jitter can put it off by this much.
};

/// Fits a straight line to the joint's places, over `reach` seconds to each side and over one frame at least.
std::optional<Velocity> fit_velocity(std::span<const Sample> samples, size_t middle, int joint, double reach) {
  constexpr double jitter = 0.03;  // This is in lengths of the trunk.
  const auto belongs = [&](size_t other, size_t inner) {
    const bool near = inner == middle || std::abs(samples[other].time - samples[middle].time) <= reach;
    return near && std::abs(samples[other].frame - samples[inner].frame) == 1 && is_seen(samples[other], joint);
  };
  size_t first = middle, last = middle;
  while (first > 0 && belongs(first - 1, first)) --first;
  while (last + 1 < samples.size() && belongs(last + 1, last)) ++last;
  const std::span<const Sample> around = samples.subspan(first, last - first + 1);
  double mean_time = 0, spread = 0;
  for (const Sample& sample : around) mean_time += sample.time / static_cast<double>(around.size());
  cv::Point2d slope;
  for (const Sample& sample : around) {
    const double offset = sample.time - mean_time;
    slope += cv::Point2d(sample.body->keypoints[joint].at) * offset;
    spread += offset * offset;
  }
  if (spread == 0) return std::nullopt;
  return Velocity{slope / spread, jitter * samples[middle].trunk / std::sqrt(spread)};
}

/// Takes the longest fit that agrees with all shorter ones, which is Lepski's method. That evens out the jitter of a
/// slow movement, and keeps the peak of a throw.
double speed_at(std::span<const Sample> samples, size_t middle, int joint) {
  std::vector<Velocity> fits;
  for (const double reach : {0.02, 0.04, 0.07, 0.12, 0.2}) {
    const std::optional<Velocity> fit = fit_velocity(samples, middle, joint, reach + same_time);
    const auto disagrees = [&](const Velocity& shorter) {
      return cv::norm(fit->value - shorter.value) > shorter.doubt;
    };
    if (!fit || std::ranges::any_of(fits, disagrees)) break;
    fits.push_back(*fit);
  }
  return fits.empty() ? NAN : cv::norm(fits.back().value);
}

}  // namespace

std::optional<PathPoint> path_point(std::span<const Sample> samples, size_t sample, int joint, const Ruler& ruler) {
  const Sample& here = samples[sample];
  if (joint < 0 || !is_seen(here, joint)) return std::nullopt;
  const std::optional<double> pixel = ruler.in_metres ? pixel_size(here, ruler.first_frame) : 1;
  if (!pixel) return std::nullopt;
  const double unit = ruler.per_pixel * *pixel;
  const int bottom = (here.size.empty() ? ruler.first_frame : here.size).height - 1;
  const cv::Point2d at = here.body->keypoints[joint].at;
  return PathPoint{here.frame, here.time, at.x * unit, (bottom - at.y) * unit, speed_at(samples, sample, joint) * unit};
}

std::vector<PathPoint> path_of(std::span<const Sample> samples, std::string_view joint, const Ruler& ruler) {
  std::vector<PathPoint> path;
  const int place = samples.empty() ? -1 : samples[0].body->skeleton->find(joint);
  for (size_t sample = 0; sample < samples.size(); ++sample) {
    if (const auto point = path_point(samples, sample, place, ruler)) path.push_back(*point);
  }
  return path;
}

std::optional<Travel> travel_of(std::span<const PathPoint> path, Period period) {
  path = within(path, period);
  if (path.size() < 2) return std::nullopt;
  const auto between = [](const PathPoint& a, const PathPoint& b) { return std::hypot(a.x - b.x, a.y - b.y); };
  Travel travel{path.back().time - path.front().time, between(path.front(), path.back()), 0, 0, NAN};
  for (const PathPoint* before = path.data(); const PathPoint& point : path) {
    travel.length += between(*before, point);
    travel.rise = std::max(travel.rise, point.y - path.front().y);
    travel.top_speed = std::fmax(travel.top_speed, point.speed);
    before = &point;
  }
  return travel;
}

}  // namespace posescope
