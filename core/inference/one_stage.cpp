// The model gives everybody in the whole frame, and they are matched with those who are known by their boxes.
#include "inference/estimator.h"
#include "pose/pose_nms.h"

namespace posescope {
namespace {

/// Moves the person at `box` from one list to the end of the other. Returns them, or null if there is nobody.
Track* move_match(std::vector<Track>& from, const Box& box, float least_iou, std::vector<Track>& to) {
  const Track* match = best_iou_match(from, box, least_iou);
  if (match == nullptr) return nullptr;
  to.push_back(*match);
  from.erase(from.begin() + (match - from.data()));
  return &to.back();
}

/// Takes those out of `seen` who stand where the known people do, and gives them their ids.
template <class Person>
std::vector<Track> take_matches(std::vector<Track>& seen, const std::vector<Person>& known) {
  std::vector<Track> people;
  for (const Pose& other : known) {
    if (Track* match = move_match(seen, other.box, same_person_iou, people)) match->id = other.id;
  }
  return people;
}

class OneStage final : public Estimator {
 public:
  explicit OneStage(std::shared_ptr<const PoseModel> model) : model_(std::move(model)) {}

  std::vector<Track> lead(const Frame& frame, IdTracker& tracker, const RunBatch& run) const override {
    std::vector<Track> seen = everybody(frame, run), people = take_matches(seen, tracker.people());
    const std::vector<Box>& boxes = tracker.options.boxes;
    if (tracker.frames() == 0) {
      for (const Box& box : boxes) {
        if (Track* match = move_match(seen, box, 0, people)) match->user_box = box;
      }
    }
    std::erase_if(seen, [&](const Track& person) { return person.score < model_->start_score; });
    if (boxes.empty()) {
      std::ranges::move(seen, std::back_inserter(people));
    } else {
      std::ranges::move(take_matches(seen, tracker.missing(people, frame.time)), std::back_inserter(people));
    }
    return people;
  }

  std::vector<Detection> follow(const Frame& frame, const std::vector<Detection>& found,
                                const RunBatch& run) const override {
    std::vector<Track> seen = everybody(frame, run);
    return detections_of(take_matches(seen, found));
  }

 private:
  /// Returns everybody in the frame after NMS, the best first.
  std::vector<Track> everybody(const Frame& frame, const RunBatch& run) const {
    std::vector<Track> people;
    for (Detection& person : model_->infer(frame.image, std::array{model_->crop_of_frame(frame.image)}, run)) {
      if (person.score >= model_->keep_score) people.push_back({std::move(person)});
    }
    return pose_nms(std::move(people));
  }

  std::shared_ptr<const PoseModel> model_;
};

}  // namespace

std::unique_ptr<Estimator> one_stage(std::shared_ptr<const PoseModel> model) {
  return std::make_unique<OneStage>(std::move(model));
}

}  // namespace posescope
