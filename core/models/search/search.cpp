#include "models/search/search.h"

#include "base/limits.h"
#include "pose/pose_nms.h"

namespace posescope {

float body_size(const Candidate& candidate) {
  return std::max({candidate.box.width, candidate.box.height, candidate.crop.value_or(Crop()).size.height});
}

/// It sorts pointers, since GCC 15 wrongly warns of an uninitialized crop where it swaps two candidates.
void sort_best_first(std::vector<Candidate>& candidates) {
  std::vector<const Candidate*> order;
  for (const Candidate& candidate : candidates) order.push_back(&candidate);
  std::ranges::stable_sort(order, std::greater(), &Candidate::score);
  std::vector<Candidate> sorted;
  for (const Candidate* candidate : order) sorted.push_back(*candidate);
  candidates = std::move(sorted);
}

Search::Search(const SearchSubject& subject, const Detector& detector)
    : SearchSubject(subject),
      detector_(detector),
      missing_(tracker.missing(people, frame.time)),
      inferences_left_(std::max<size_t>(tracker.places(), limits::people)) {}

/// Returns where the people are. It is empty if anyone is in doubt or missing, since they need the detector.
std::vector<Box> Search::settled_boxes() const {
  constexpr float margin = 0.15F;  // Hair, hands and clothes reach this share of a body's size past its joints.
  if (!missing_.empty()) return {};
  std::vector<Box> boxes;
  for (const Track& person : people) {
    if (doubtful(person)) return {};
    boxes.push_back(expanded(person.box, margin * size_of(person)));
  }
  return boxes;
}

std::vector<Candidate> Search::look(float (*tile_side)(const Track&), std::vector<Track>& returned) {
  std::vector<Crop> tiles = tracker.plan.next(detector_.tiling, frame.image, frame.time, settled_boxes());
  if (!missing_.empty()) {
    const Track& missing = missing_[tracker.frames() % std::ssize(missing_)];
    const float side = tile_side(missing);
    if (tracker.plan.take_missing_search()) tiles.push_back({centre_of(missing.box), {side, side}});
    std::optional<Track> person = confirm(detector_.expect(missing), people);
    // Of someone who has just walked out, an arm may still show. A network makes a whole person of that.
    if (person && partly_clear(*person)) returned.push_back(missing.continued_by(std::move(*person)));
  }
  std::vector<Candidate> candidates =
      frame.still ? detector_.detect_in_still(frame.image, tiles, run) : detector_.detect(frame.image, tiles, run);
  sort_best_first(candidates);
  for (Candidate& candidate : candidates) {
    const auto expected = [&](const Track& person) { return iou(body_box(person), candidate.box) >= same_person_iou; };
    candidate.sure |= std::ranges::any_of(missing_, expected) || std::ranges::any_of(people, expected);
  }
  return candidates;
}

Track Search::with_own_model(const Track& person) const {
  if (person.crop_convention == model.crop_convention) return person;
  return person.continued_by(model.infer_one(frame.image, model.crop_for(person), run));
}

std::optional<Track> Search::confirm(Candidate candidate, const std::vector<Track>& known) const {
  candidate.heads = tracker.heads_with(known);
  std::optional<Detection> person = detector_.confirm(frame.image, candidate, detections_of(known), run);
  if (!person) return std::nullopt;
  return Track{std::move(*person)};
}

bool Search::worth_inferring(const Candidate& candidate, const std::vector<Track>& present) {
  if (inferences_left_ == 0 || body_size(candidate) < tracker.least_size(present, frame.image.size())) return false;
  --inferences_left_;
  return true;
}

std::vector<Track> Search::newcomers(const std::vector<Candidate>& candidates, std::vector<Track> found) {
  for (const Candidate& candidate : candidates) {
    const auto explains = [&](const Track& person) { return detector_.explains(person, candidate); };
    if (std::ranges::any_of(people, explains) || std::ranges::any_of(found, explains)) continue;
    if (!worth_inferring(candidate, people)) continue;
    if (std::optional<Track> person = confirm(candidate, people)) found.push_back(std::move(*person));
  }
  found = pose_nms(std::move(found));
  for (Track& person : found) person = with_own_model(person);
  return found;
}

}  // namespace posescope
