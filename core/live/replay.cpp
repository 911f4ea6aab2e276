#include "live/replay.h"

#include <algorithm>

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
  const auto search_in = [](const Result& result) { return result.ms.search; };
  const Result& leader =
      *std::ranges::max_element(results.begin(), results.begin() + std::ssize(lanes_), {}, search_in);
  for (size_t i = 0; i < lanes_.size(); ++i) {
    // A file doesn't say whether another model would have needed the search.
    const bool shares = lanes_[i].spec.model == lanes_[&leader - results.data()].spec.model;
    lanes_[i].result = std::make_shared<Result>(results[i]);
    lanes_[i].latency.add(
        {results[i].frame.captured, with_search(results[i].ms, search_in(shares ? leader : results[i]))});
    if (i > 0) lanes_[i].distance = mean_distance(results[0].people, results[i].people);
  }
}

}  // namespace posescope
