#include "state/steady_zoom.h"

#include <utility>

namespace posescope {
namespace {

// The first two are shares of the person's size. Whoever stays within the slack is still within the margin.
constexpr float margin = 0.22F, slack = 0.07F;
constexpr double quick_seconds = 0.12;  // The view moves and widens so quickly, to keep up with a jump.
constexpr double slow_seconds = 2;      // It narrows slowly, so that it doesn't pump with each squat.
constexpr double longest_step = 0.5;    // A longer step in time is a seek.

float eased(float value, float wanted, float allowed, double seconds, double pace) {
  const float nearest = std::clamp(value, wanted - allowed, wanted + allowed);
  return std::lerp(value, nearest, static_cast<float>(1 - std::exp(-seconds / pace)));
}

}  // namespace

void SteadyZoom::follow(const Pose& person, double time) {
  const Box wanted = expanded(person.box, margin * size_of(person));
  if (!std::isfinite(wanted.x + wanted.y + wanted.area()) || wanted.empty()) return;
  const double seconds = time - std::exchange(time_, time);
  const bool is_another = std::exchange(id_, person.id) != person.id;
  if (view_.empty() || is_another || seconds < 0 || seconds > longest_step) {
    view_ = wanted;
    return;
  }
  const float allowed = slack * size_of(person);
  const auto side = [&](float now, float needed) {
    return eased(now, needed, allowed, seconds, needed > now ? quick_seconds : slow_seconds);
  };
  const Point from = centre_of(view_), to = centre_of(wanted);
  const Point centre(eased(from.x, to.x, allowed, seconds, quick_seconds),
                     eased(from.y, to.y, allowed, seconds, quick_seconds));
  const Point size(side(view_.width, wanted.width), side(view_.height, wanted.height));
  view_ = {centre - size / 2, centre + size / 2};
}

}  // namespace posescope
