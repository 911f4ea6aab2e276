// A detector finds people, and the model tracks each through the crop that their last pose gives.
#include <algorithm>

#include "inference/estimator.h"
#include "pose/heads.h"
#include "pose/pose_nms.h"

namespace posescope {
namespace {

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

}  // namespace

std::vector<Track> find_top_down(const PoseModel& model, const Detector* detector, const Frame& frame,
                                 IdTracker& tracker, const RunBatch& run) {
  const std::vector<Box>& user_boxes = tracker.options.boxes;
  if (!user_boxes.empty() && tracker.frames() == 0) return start_tracks(model, frame, user_boxes, run);
  const std::vector<Circle> heads = tracker.heads_with(tracker.people());
  std::vector<Track> people = continue_tracks(model, frame, tracker.people(), heads, run);
  std::erase_if(people, [&](const Track& person) { return !(person.score >= model.keep_score); });
  people = pose_nms(std::move(people));
  if (!user_boxes.empty()) {
    for (Track& again : continue_tracks(model, frame, tracker.missing(people, frame.time), heads_of(people), run)) {
      if (again.score >= model.start_score && !is_duplicate(again, people)) people.push_back(std::move(again));
    }
  } else if (detector != nullptr) {
    detector->search({frame, model, tracker, people, run});
  }
  return people;
}

}  // namespace posescope
