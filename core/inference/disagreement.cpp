#include "inference/disagreement.h"

#include <utility>

namespace posescope {

Agreement Disagreement::add(const std::shared_ptr<const Result>& first, const std::shared_ptr<const Result>& own,
                            bool live) {
  const Agreement found = agreement(first->people, own->people);
  const Frame& frame = own->frame;
  if (live) {
    // A time that lies well ahead is from before the source reconnected.
    const auto is_stale = [&](double time) { return time < frame.time - live_seconds || time > frame.time + 1; };
    std::erase_if(curve_, [&](const Point& point) { return is_stale(point.time); });
    std::erase_if(worst_, [&](const Moment& moment) { return is_stale(moment.frame().time); });
  }
  add_point({frame.index, frame.time, found.distance, found.people_differ()});
  if (curve_.size() > most_points) {
    frames_a_point_ *= 2;
    for (const Point& point : std::exchange(curve_, {})) add_point(point);
  }
  if (found.severity > 0) add_moment({first, own, found});
  return found;
}

void Disagreement::add_point(const Point& point) {
  const auto bin_of = [&](const Point& one) { return one.frame / frames_a_point_; };
  const auto place = std::ranges::lower_bound(curve_, bin_of(point), {}, bin_of);
  if (place == curve_.end() || bin_of(*place) != bin_of(point)) {
    curve_.insert(place, point);
    return;
  }
  const bool people_differ = place->people_differ || point.people_differ;
  if (point.distance > place->distance) *place = point;
  place->people_differ = people_differ;
}

void Disagreement::add_moment(const Moment& moment) {
  const auto severity = [](const Moment& one) { return one.agreement.severity; };
  const auto same =
      std::ranges::find(worst_, moment.frame().index, [](const Moment& one) { return one.frame().index; });
  if (same == worst_.end())
    worst_.push_back(moment);
  else if (severity(moment) >= severity(*same))
    *same = moment;
  std::ranges::stable_sort(worst_, std::greater(), severity);
  if (worst_.size() > most_moments) worst_.pop_back();
}

}  // namespace posescope
