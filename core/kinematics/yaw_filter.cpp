#include "kinematics/yaw_filter.h"

#include <utility>

#include "kinematics/view.h"

namespace posescope {

void YawFilter::apply(std::vector<Detection>& people) {
  constexpr int margin = 10;  // A yaw that is read from one picture is uncertain by about this many degrees.
  const std::map<int, int> before = std::exchange(yaws_, {});
  for (Detection& person : people) {
    const float measured = view_of(person).yaw;
    if (!person.id || !std::isfinite(measured)) continue;
    int yaw = static_cast<int>(measured);
    if (const auto last = before.find(*person.id); last != before.end()) {
      for (const int border : {View::oblique_from, View::hips_forward_from, View::side_from}) {
        if (std::abs(measured - static_cast<float>(border)) >= margin) continue;
        yaw = last->second < border ? std::min(yaw, border - 1) : std::max(yaw, border);
      }
    }
    person.yaw = yaws_[*person.id] = yaw;
  }
}

}  // namespace posescope
