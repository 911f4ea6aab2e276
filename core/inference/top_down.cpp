// A detector finds people, and the model tracks each through the crop that their last pose gives.
#include <algorithm>

#include "inference/estimator.h"
#include "pose/heads.h"
#include "pose/pose_nms.h"

namespace posescope {
namespace {

constexpr float covering_iou = 0.1F;  // Someone who overlaps a person's box less hides no more than an arm.

std::vector<Track> start_tracks(const PoseModel& model, const Frame& frame, const std::vector<Box>& boxes,
                                const RunBatch& run) {
  std::vector<Crop> crops;
  for (const Box& box : boxes) crops.push_back(model.crop_around(box));
  std::vector<Track> tracks;
  for (Detection& person : model.infer(frame.image, crops, run)) {
    person.user_box = boxes[tracks.size()];
    tracks.push_back({std::move(person)});
  }
  return tracks;
}

std::vector<Track> continue_tracks(const PoseModel& model, const Frame& frame, std::vector<Track> tracks,
                                   const std::vector<Circle>& heads, const RunBatch& run) {
  std::vector<Crop> crops;
  for (const Track& track : tracks)
    crops.push_back(model.with_neighbours_painted(model.crop_for(track), head_of(track), heads));
  std::vector<Detection> people = model.infer(frame.image, crops, run);
  for (size_t i = 0; i < tracks.size(); ++i) tracks[i] = tracks[i].continued_by(std::move(people[i]));
  return tracks;
}

/// A model that blends people sees only whoever stands in front. So that person is painted out, for a look past them.
std::optional<Track> look_past(const SearchSubject& scene, const Track& lost, const Pose& in_front) {
  const auto& [frame, model, tracker, people, run] = scene;
  if (!model.blends_neighbours || !lost.clear_crop) return std::nullopt;
  const Crop& clear = *lost.clear_crop;
  const Crop crop{.centre = clear.centre, .size = clear.size, .painted = silhouette_of(in_front)};
  const Detection glimpse = model.infer_one(frame.image, crop, run);
  if (!(glimpse.score >= model.keep_score)) return std::nullopt;
  Detection behind = model.infer_one(frame.image, glimpse.next_crop, run);
  if (!(behind.score >= model.start_score)) return std::nullopt;
  const float alike = tracker.likeness_to(lost.id.value(), {behind, frame.image});
  if (alike < least_similarity || alike < tracker.likeness_to(lost.id.value(), {in_front, frame.image}))
    return std::nullopt;
  return lost.continued_by(std::move(behind));
}

/// Adds the missing whom one of `others` covers. A look costs two passes, so those who are long gone take turns.
void add_covered(const SearchSubject& scene, std::vector<Track> others) {
  const IdTracker& tracker = scene.tracker;
  const std::vector<Track> missing = tracker.missing(scene.people, scene.frame.time);
  for (int64_t place = 0; const Track& lost : missing) {
    const bool has_turn = place++ == tracker.frames() % std::ssize(missing);
    if (!has_turn && !has_id(tracker.people(), lost.id.value())) continue;
    const Track* in_front = best_iou_match(others, body_box(lost), covering_iou);
    if (in_front == nullptr) continue;
    if (std::optional<Track> seen = look_past(scene, lost, *in_front)) scene.people.push_back(std::move(*seen));
  }
}

/// Without a detector, a crop slides onto whoever walks in front. So they are tracked too, while they cover anyone.
void follow_bystanders(const SearchSubject& scene) {
  std::vector<Track>& bystanders = scene.tracker.bystanders;
  const std::vector<Track> chosen = scene.tracker.missing({}, scene.frame.time);
  bystanders = continue_tracks(scene.model, scene.frame, bystanders, {}, scene.run);
  std::erase_if(bystanders, [&](const Track& other) {
    return !(other.score >= scene.model.start_score) || best_iou_match(chosen, body_box(other), 0) == nullptr;
  });
  std::erase_if(scene.people, [&](const Track& person) { return is_duplicate(person, bystanders); });
  add_covered(scene, bystanders);
}

/// Looks for the chosen people who are missing, where they should be by now.
void add_returning(const SearchSubject& scene) {
  const auto& [frame, model, tracker, people, run] = scene;
  for (Track& again : continue_tracks(model, frame, tracker.missing(people, frame.time), heads_of(people), run)) {
    if (!(again.score >= model.start_score) || is_duplicate(again, people) || is_duplicate(again, tracker.bystanders))
      continue;
    const std::optional<Track> behind = look_past(scene, again, again);
    if (behind) tracker.bystanders.push_back(again);
    people.push_back(behind.value_or(again));
  }
}

}  // namespace

std::vector<Track> find_top_down(const PoseModel& model, const Detector* detector, const Frame& frame,
                                 IdTracker& tracker, const RunBatch& run) {
  const std::vector<Box>& user_boxes = tracker.options.boxes;
  if (!user_boxes.empty() && tracker.frames() == 0) return start_tracks(model, frame, user_boxes, run);
  const std::vector<Circle> heads = tracker.heads_with(tracker.people());
  std::vector<Track> people = continue_tracks(model, frame, tracker.people(), heads, run);
  std::erase_if(people, [&](const Track& person) { return !(person.score >= model.keep_score); });
  people = pose_nms(std::move(people));
  const SearchSubject scene{frame, model, tracker, people, run};
  if (!user_boxes.empty()) {
    follow_bystanders(scene);
    add_returning(scene);
  } else if (detector != nullptr) {
    detector->search(scene);
    add_covered(scene, people);
  }
  for (Track& person : people) {
    if (person.score >= model.clear_score()) person.clear_crop = person.next_crop;
  }
  return people;
}

}  // namespace posescope
