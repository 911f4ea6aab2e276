#include "live/playback.h"

#include "base/assign_if_changed.h"
#include "inference/face_finder.h"

namespace posescope {

std::vector<Result> Playback::results_for(const Delivery& delivery, const Showing& showing) {
  std::vector<Result> results = overlay.results(delivery.frame);
  if (!showing.analysis || showing.analysis->is_saved()) return results;
  const Analysis::Subject& subject = showing.analysis->subject;
  const Parts& wanted = showing.pose.parts;
  remove_parts(results[0], results[0].parts.without(wanted));
  if (!showing.heatmaps && wanted.without(subject.options.parts) == Parts()) return results;
  try {
    if (!pipeline_ || pipeline_->options != showing.pose)
      pipeline_.emplace(engine_, std::vector{subject.lane}, showing.pose);
    if (assign_if_changed(segment_, delivery.segment)) pipeline_->cut();
    const ResultOverlay unsmoothed(showing.analysis->poses(false, showing.pass), subject.info, ignore_warning);
    return pipeline_->complete(results, unsmoothed.results(delivery.frame));
  } catch (const std::exception& error) {
    lanes_[0].message = error.what();
    return results;
  }
}

const std::vector<LaneView>& Playback::show(const Delivery& delivery, const Showing& showing) {
  const std::vector<LaneInfo>& infos = overlay.result_file->header.lanes;
  lanes_.resize(std::min(infos.size(), most_lanes));
  std::vector<Result> results = results_for(delivery, showing);
  for (Result& result : results) {
    if (showing.faces) result.faces = find_faces(result.frame.image, result.people);
  }
  results = showing.excerpt.of(std::move(results));
  for (size_t i = 0; i < lanes_.size(); ++i) {
    LaneView& lane = lanes_[i];
    lane.id = -static_cast<int64_t>(i);
    lane.spec = {ModelSpec(infos[i].model), infos[i].backend};
    lane.state = LaneView::State::ready;
    lane.info = infos[i];
    lane.info.parts = results[i].parts;
    // A lane that took the first one's crops without a search of its own would look faster for that.
    Timing ms = results[i].ms;
    if (ms.search == 0 && infos[i].model == infos[0].model) ms.total += ms.search = results[0].ms.search;
    const double captured = delivery.frame.captured;
    const bool is_new = !lane.result || lane.result->frame.captured != captured;
    if (is_new && !results[i].repeated) lane.latency.add({captured, ms});
    lane.result = std::make_shared<Result>(results[i]);
    if (i > 0) lane.agreement = lane.disagreement.add(lanes_[0].result, lane.result, false);
  }
  return lanes_;
}

}  // namespace posescope
