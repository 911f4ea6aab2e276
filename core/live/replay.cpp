#include "live/replay.h"

namespace posescope {

Replay::Replay(const Header& header) {
  for (const LaneInfo& info : header.lanes) {
    if (lanes_.size() == most_lanes) break;
    lanes_.push_back({.id = std::ssize(lanes_),
                      .spec = {ModelSpec(info.model), info.backend},
                      .state = LaneView::State::ready,
                      .info = info,
                      .detector_in_use = ModelSpec(info.detector)});
  }
}

void Replay::show(const std::vector<Result>& results) {
  for (size_t i = 0; i < lanes_.size(); ++i) {
    lanes_[i].result = std::make_shared<Result>(results[i]);
    lanes_[i].latency.add({results[i].frame.captured, results[i].ms});
    if (i > 0) lanes_[i].distance = mean_distance(results[0].people, results[i].people);
  }
}

}  // namespace posescope
