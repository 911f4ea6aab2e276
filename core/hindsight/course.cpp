#include "hindsight/course.h"

#include <span>

namespace posescope {
namespace {

constexpr double stride_seconds = 1;  // The swing of the limbs cancels over two steps.

/// Fits a straight line, and gives it at this time.
Heading fitted(std::span<const Spot> spots, double time) {
  const auto is_near = [&](const Spot& spot) { return std::abs(spot.time - time) <= stride_seconds; };
  double count = 0, seconds = 0, size = 0;
  cv::Point2d centre;
  for (const Spot& spot : spots) {
    if (!is_near(spot)) continue;
    ++count;
    seconds += spot.time - time;
    centre += cv::Point2d(spot.centre);
    size += spot.size;
  }
  seconds /= count;
  centre /= count;

  constexpr double telling_seconds = 0.03;  // The speed of a shorter glimpse is mostly noise, and is held back.
  double spread = count * telling_seconds * telling_seconds;
  cv::Point2d velocity;
  for (const Spot& spot : spots) {
    if (!is_near(spot)) continue;
    const double offset = spot.time - time - seconds;
    spread += offset * offset;
    velocity += (cv::Point2d(spot.centre) - centre) * offset;
  }
  velocity /= spread;
  return {{time, Point(centre - velocity * seconds), static_cast<float>(size / count)},
          Point(velocity),
          2 * std::abs(seconds)};
}

}  // namespace

Spot spot_of(const Pose& person, double time) { return {time, centre_of(person.box), std::max(size_of(person), 1.0F)}; }

Point Heading::at(double when) const {
  constexpr double coasting_seconds = 2;  // Nobody's course is known for longer.
  return centre + velocity * std::clamp(when - time, -coasting_seconds, coasting_seconds);
}

void Course::add(const Spot& spot) {
  spots_.push_back(spot);
  std::erase_if(spots_, [first = spots_.front().time, last = spot.time](const Spot& one) {
    return std::min(std::abs(one.time - first), std::abs(one.time - last)) > stride_seconds;
  });
}

void Course::add(const Course& later) {
  for (const Spot& spot : later.spots_) add(spot);
}

Heading Course::start() const { return fitted(spots_, spots_.front().time); }
Heading Course::end() const { return fitted(spots_, spots_.back().time); }

}  // namespace posescope
