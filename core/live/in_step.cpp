#include "live/in_step.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace posescope {
namespace {

// A round may take this many times as long as the quickest lane would go without the others. Lanes on one device slow
// each other in any case, so there the same frame is worth more.
constexpr double slack_on_one_device = 1.6, slack_across_devices = 1.1;

/// A lane that is in step has this much more slack, so that it doesn't flutter in and out.
constexpr double hysteresis = 1.25;

}  // namespace

std::vector<int> groups_in_step(const std::vector<LaneCost>& lanes, double frame_interval_ms) {
  std::vector<size_t> left(lanes.size());
  std::iota(left.begin(), left.end(), 0);
  std::ranges::sort(left, {}, [&](size_t index) { return lanes[index].ms; });
  std::vector<int> groups(lanes.size());
  for (int group = 0; !left.empty(); ++group) {
    const LaneCost& quickest = lanes[left[0]];
    const auto sharing = std::ranges::count(left, quickest.device, [&](size_t index) { return lanes[index].device; });
    const double alone_ms = std::max(frame_interval_ms, quickest.ms * static_cast<double>(sharing));
    std::map<std::string, double> busy_ms;
    std::vector<size_t> slower;
    for (const size_t index : left) {
      const LaneCost& lane = lanes[index];
      double slack = lane.device == quickest.device ? slack_on_one_device : slack_across_devices;
      if (lane.group == quickest.group && lane.group >= 0) slack *= hysteresis;
      if (busy_ms[lane.device] + lane.ms > slack * alone_ms) {
        slower.push_back(index);
        continue;
      }
      busy_ms[lane.device] += lane.ms;
      groups[index] = group;
    }
    left = std::move(slower);
  }
  return groups;
}

}  // namespace posescope
