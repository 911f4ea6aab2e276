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
std::vector<Track> take_matches(std::vector<Track>& seen, const std::vector<Track>& known) {
  std::vector<Track> people;
  for (const Pose& other : known) {
    if (Track* match = move_match(seen, other.box, same_person_iou, people)) match->id = other.id;
  }
  return people;
}

}  // namespace

std::vector<Detection> everybody_in(const cv::Mat& image, const PoseModel& model, const RunBatch& run) {
  std::vector<Detection> people = model.infer(image, std::array{model.crop_of_frame(image)}, run);
  std::erase_if(people, [&](const Detection& person) { return !(person.score >= model.keep_score); });
  return pose_nms(std::move(people));
}

std::vector<Track> find_among(const std::vector<Detection>& everybody, const PoseModel& model, double time,
                              const IdTracker& tracker) {
  std::vector<Track> seen;
  for (const Detection& person : everybody) seen.push_back({person});
  std::vector<Track> people = take_matches(seen, tracker.people());
  const std::vector<Box>& boxes = tracker.options.boxes;
  if (tracker.frames() == 0) {
    for (const Box& box : boxes) {
      if (Track* match = move_match(seen, box, 0, people)) match->user_box = box;
    }
  }
  std::erase_if(seen, [&](const Track& person) { return person.score < model.start_score; });
  if (boxes.empty()) {
    std::ranges::move(seen, std::back_inserter(people));
  } else {
    std::ranges::move(take_matches(seen, tracker.missing(people, time)), std::back_inserter(people));
  }
  return people;
}

}  // namespace posescope
