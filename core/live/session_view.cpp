#include "live/session_view.h"

#include <algorithm>

namespace posescope {

std::vector<const LaneView*> SessionView::working_lanes() const {
  std::vector<const LaneView*> working;
  for (const LaneView& lane : lanes) {
    if (lane.state != LaneView::State::failed && !lane.hidden) working.push_back(&lane);
  }
  return working;
}

const LaneView& SessionView::main_lane() const {
  const std::vector<const LaneView*> working = working_lanes();
  return working.empty() ? lanes.at(0) : *working[0];
}

bool SessionView::can_save() const {
  const std::vector<const LaneView*> working = working_lanes();
  return player.state == PlayerStatus::State::ready && !working.empty() &&
         std::ranges::all_of(working, [](const LaneView* lane) { return lane->result != nullptr; });
}

std::vector<WorstFrame> SessionView::worst_frames() const {
  std::vector<WorstFrame> all;
  for (size_t lane = 0; lane < lanes.size(); ++lane) {
    for (const Disagreement::Moment& moment : lanes[lane].disagreement.worst()) all.push_back({moment, lane});
  }
  std::ranges::stable_sort(all, std::greater(), [](const WorstFrame& one) { return one.agreement.severity; });
  return all;
}

Header SessionView::header() const {
  Header header{player.source, {}};
  for (const LaneView* lane : working_lanes()) header.lanes.push_back(lane->info);
  return header;
}

}  // namespace posescope
