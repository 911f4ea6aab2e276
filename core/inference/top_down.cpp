// A detector finds people, and the model follows each through the crop that their last pose gives.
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

  std::vector<Person> lead(const Frame& frame, Tracker& tracker, const RunBatch& run) const override {
    if (!tracker.options.boxes.empty() && tracker.frames() == 0) return infer_in(frame, tracker.options.boxes, run);

    const std::vector<Circle> heads = tracker.strays.with_heads_of(tracker.people());
    std::vector<Person> people = infer_tracked(frame, tracker.people(), heads, run);
    std::erase_if(people, [&](const Person& person) { return !(person.score >= model_->keep_score); });
    people = pose_nms(std::move(people));
    if (!tracker.options.boxes.empty()) {
      for (Person& again : infer_tracked(frame, tracker.missing(people, frame.time), heads_of(people), run)) {
        if (again.score >= model_->start_score && !is_duplicate(again, people)) people.push_back(std::move(again));
      }
    } else if (detector_) {
      search_people(frame, *model_, *detector_, tracker, people, run);
    }
    return people;
  }

  std::vector<Person> follow(const Frame& frame, const std::vector<Person>& found, const RunBatch& run) const override {
    const std::vector<Circle> heads = heads_of(found);
    std::vector<Person> people = infer_for(frame, found, run, [&](const Person& theirs) {
      if (theirs.crop_convention == model_->crop_convention) return theirs.crop;
      const Crop crop = theirs.user_box ? model_->crop_around(*theirs.user_box) : model_->crop_for(theirs);
      return model_->with_neighbours_masked(crop, head_of(theirs), heads);
    });
    for (size_t i = 0; i < people.size(); ++i) people[i].user_box = found[i].user_box;
    return people;
  }

 private:
  /// One person for each of `known`, with the same id.
  std::vector<Person> infer_for(const Frame& frame, const std::vector<Person>& known, const RunBatch& run,
                                const std::function<Crop(const Person&)>& crop_of) const {
    std::vector<Crop> crops;
    std::ranges::transform(known, std::back_inserter(crops), crop_of);
    std::vector<Person> people = model_->infer(frame.image, crops, run);
    for (size_t i = 0; i < people.size(); ++i) people[i].continue_track(known[i]);
    return people;
  }

  std::vector<Person> infer_tracked(const Frame& frame, const std::vector<Person>& before,
                                    const std::vector<Circle>& heads, const RunBatch& run) const {
    return infer_for(frame, before, run, [&](const Person& person) {
      return model_->with_neighbours_masked(model_->crop_for(person), head_of(person), heads);
    });
  }

  std::vector<Person> infer_in(const Frame& frame, const std::vector<Box>& boxes, const RunBatch& run) const {
    std::vector<Crop> crops;
    for (const Box& box : boxes) crops.push_back(model_->crop_around(box));
    std::vector<Person> people = model_->infer(frame.image, crops, run);
    for (size_t i = 0; i < people.size(); ++i) people[i].user_box = boxes[i];
    return people;
  }

  std::shared_ptr<const PoseModel> model_;
  std::shared_ptr<const Detector> detector_;
};

}  // namespace

std::unique_ptr<Estimator> top_down(std::shared_ptr<const PoseModel> model, std::shared_ptr<const Detector> detector) {
  return std::make_unique<TopDown>(std::move(model), std::move(detector));
}

}  // namespace posescope
