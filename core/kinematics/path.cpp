#include "kinematics/path.h"

#include <algorithm>

#include "kinematics/speed.h"

namespace posescope {

std::vector<PathPoint> path_of(std::span<const Sample> samples, std::string_view name, const Ruler& ruler) {
  const int joint = samples.empty() ? -1 : samples[0].body->skeleton->find(name);
  if (joint < 0) return {};
  const std::vector<double> speeds = speeds_of(samples, joint);
  std::vector<PathPoint> path;
  for (size_t i = 0; i < samples.size(); ++i) {
    const Sample& here = samples[i];
    const Keypoint& keypoint = here.body->keypoints[joint];
    const std::optional<double> pixel = ruler.in_metres ? pixel_size(here, ruler.first_frame) : 1;
    if (!(keypoint.score >= default_confidence) || !pixel) continue;
    const double unit = ruler.per_pixel * *pixel;
    const int bottom = (here.size.empty() ? ruler.first_frame : here.size).height - 1;
    const cv::Point2d at = keypoint.at;
    path.push_back({here.frame, here.time, at.x * unit, (bottom - at.y) * unit, speeds[i] * unit});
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
