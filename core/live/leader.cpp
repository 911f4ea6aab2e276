#include "live/leader.h"

namespace posescope {
namespace {

constexpr double clearly_faster = 0.7, about_as_fast = 1.2;

/// Until a lane has been timed, its network's size is the best guess.
bool faster(const LaneSpeed& a, const LaneSpeed& b, double margin) {
  const bool timed = a.ms > 0 && b.ms > 0 && (a.samples > 4 || a.ms < b.ms / 4);
  return timed ? a.ms < margin * b.ms : a.flops < b.flops / 4;
}

}  // namespace

std::optional<size_t> choose_leader(std::span<const LaneSpeed> lanes, std::optional<size_t> present) {
  std::optional<size_t> leader = present && lanes[*present].ready ? present : std::nullopt;
  for (size_t i = 0; i < lanes.size(); ++i) {
    if (!lanes[i].ready) continue;
    const double margin = leader && i < *leader ? about_as_fast : clearly_faster;
    if (!leader || faster(lanes[i], lanes[*leader], margin)) leader = i;
  }
  return leader;
}

}  // namespace posescope
