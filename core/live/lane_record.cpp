#include "live/lane_record.h"

#include <algorithm>

namespace posescope {

void LaneRecord::add(const FrameCount& frame, Result result, const SharedSearch& search, double now) {
  std::vector<Detection> joints_only;
  for (const Detection& person : result.people)
    joints_only.push_back({{.id = person.id, .keypoints = person.measured(), .skeleton = person.skeleton}});
  recent_[frame.serial] = std::move(joints_only);
  if (recent_.size() > 300) recent_.erase(recent_.begin());
  // Frames with other parts were other work, and say nothing of the time that a frame takes now.
  if (view.result && view.result->parts != result.parts) view.latency.clear();
  if (view.result && !has_seen(frame)) view.latency.dropped += frame.delivery - last_.delivery - 1;
  Timing ms = result.ms;
  ms.hands -= ms.seeking_hands;
  ms.face -= ms.seeking_face;
  ms.total -= ms.seeking_hands + ms.seeking_face;
  ms = with_search(ms, search.parts + (view.detector ? search.people : 0));  // A one-stage model needs no search.
  if (has_seen(frame) && !view.latency.samples().empty())
    view.latency.revise_last(ms);
  else
    view.latency.add({now, ms});
  view.result = std::make_shared<Result>(std::move(result));
  last_ = frame;
}

void LaneRecord::forget_results() {
  view.forget_results();
  recent_.clear();
}

void LaneRecord::stop_loading(const std::string& message) {
  view.coming.reset();
  view.message = message;
  view.progress = -1;
}

void LaneRecord::fail(const std::string& message) {
  *this = {view.id, view.spec};
  view.state = LaneView::State::failed;
  stop_loading(message);
}

std::optional<double> LaneRecord::distance_from(const LaneRecord& first) const {
  const auto common = std::find_if(recent_.rbegin(), recent_.rend(),
                                   [&](const auto& entry) { return first.recent_.contains(entry.first); });
  return common == recent_.rend() ? std::nullopt : mean_distance(first.recent_.at(common->first), common->second);
}

}  // namespace posescope
