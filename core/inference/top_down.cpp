// A detector finds people, and the model tracks each through the crop that their last pose gives.
#include <algorithm>

#include "inference/estimator.h"
#include "inference/people_search.h"
#include "pose/pose_nms.h"

namespace posescope {
namespace {

class TopDown final : public Estimator {
 public:
  TopDown(std::shared_ptr<const PoseModel> model, std::shared_ptr<const Detector> detector)
      : model_(std::move(model)), detector_(std::move(detector)) {}

  std::vector<Track> lead(const Frame& frame, IdTracker& tracker, const RunBatch& run) const override {
    const std::vector<Box>& user_boxes = tracker.options.boxes;
    if (!user_boxes.empty() && tracker.frames() == 0) return start_tracks(frame, user_boxes, run);
    const std::vector<Circle> heads = tracker.strays.with_heads_of(tracker.people());
    std::vector<Track> people = continue_tracks(frame, tracker.people(), heads, run);
    std::erase_if(people, [&](const Track& person) { return !(person.score >= model_->keep_score); });
    people = pose_nms(std::move(people));
    if (!user_boxes.empty()) {
      for (Track& again : continue_tracks(frame, tracker.missing(people, frame.time), heads_of(people), run)) {
        if (again.score >= model_->start_score && !is_duplicate(again, people)) people.push_back(std::move(again));
      }
    } else if (detector_) {
      search_people(frame, *model_, *detector_, tracker, people, run);
    }
    return people;
  }

  std::vector<Detection> follow(const Frame& frame, const std::vector<Detection>& found,
                                const RunBatch& run) const override {
    const std::vector<Circle> heads = heads_of(found);
    std::vector<Crop> crops;
    for (const Detection& person : found) crops.push_back(crop_to_follow(person, heads));
    std::vector<Detection> people = model_->infer(frame.image, crops, run);
    for (size_t i = 0; i < people.size(); ++i) {
      people[i].id = found[i].id;
      people[i].user_box = found[i].user_box;
    }
    return people;
  }

 private:
  /// Returns the leading lane's own crop if it suits this model, and otherwise makes one for the same person.
  Crop crop_to_follow(const Detection& person, const std::vector<Circle>& heads) const {
    if (person.crop_convention == model_->crop_convention) return person.crop;
    const Crop crop = person.user_box ? model_->crop_around(*person.user_box) : model_->crop_for(person);
    return model_->with_neighbours_painted(crop, head_of(person), heads);
  }

  std::vector<Track> start_tracks(const Frame& frame, const std::vector<Box>& boxes, const RunBatch& run) const {
    std::vector<Crop> crops;
    for (const Box& box : boxes) crops.push_back(model_->crop_around(box));
    std::vector<Track> tracks;
    for (Detection& person : model_->infer(frame.image, crops, run)) {
      person.user_box = boxes[tracks.size()];
      tracks.push_back({std::move(person)});
    }
    return tracks;
  }

  std::vector<Track> continue_tracks(const Frame& frame, std::vector<Track> tracks, const std::vector<Circle>& heads,
                                     const RunBatch& run) const {
    std::vector<Crop> crops;
    for (const Track& track : tracks)
      crops.push_back(model_->with_neighbours_painted(model_->crop_for(track), head_of(track), heads));
    std::vector<Detection> people = model_->infer(frame.image, crops, run);
    for (size_t i = 0; i < tracks.size(); ++i) tracks[i] = tracks[i].continued_by(std::move(people[i]));
    return tracks;
  }

  std::shared_ptr<const PoseModel> model_;
  std::shared_ptr<const Detector> detector_;
};

}  // namespace

std::unique_ptr<Estimator> top_down(std::shared_ptr<const PoseModel> model, std::shared_ptr<const Detector> detector) {
  return std::make_unique<TopDown>(std::move(model), std::move(detector));
}

}  // namespace posescope
