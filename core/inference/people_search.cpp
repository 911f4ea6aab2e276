#include "inference/people_search.h"

#include <algorithm>

#include "base/limits.h"
#include "pose/pose_nms.h"

namespace posescope {
namespace {

/// Where the detector finds heads, a track may go this many seconds without a second sign of a person.
constexpr double head_patience = 0.4;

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

bool is_sure_face(const Candidate& candidate) { return candidate.is_face && candidate.sure; }

/// Takes the sure faces out of the candidates, and returns the best candidate for each face.
std::vector<Candidate> take_faces(std::vector<Candidate>& candidates) {
  sort_best_first(candidates);
  std::vector<Candidate> faces;
  for (const Candidate& candidate : candidates) {
    const auto same = [&](const Candidate& face) {
      return same_head(head_around(face.box), head_around(candidate.box));
    };
    if (is_sure_face(candidate) && std::ranges::none_of(faces, same)) faces.push_back(candidate);
  }
  std::erase_if(candidates, is_sure_face);
  return faces;
}

class PeopleSearch {
 public:
  PeopleSearch(const Frame& frame, const PoseModel& model, const Detector& detector, IdTracker& tracker,
               std::vector<Track>& people, const RunBatch& run)
      : frame_(frame),
        model_(model),
        detector_(detector),
        tracker_(tracker),
        people_(people),
        run_(run),
        missing_(tracker.missing(people, frame.time)),
        inferences_left_(std::max<size_t>(tracker.places(), limits::people)) {}

  void run() {
    std::vector<Crop> tiles =
        tracker_.plan.next(detector_.tiling, frame_.image, frame_.time, settled_boxes(), frame_.still);
    std::vector<Track> found = search_for_missing(tiles);
    std::vector<Candidate> candidates = detector_.detect(frame_.image, tiles, run_);
    sort_best_first(candidates);
    for (Candidate& candidate : candidates) {
      const auto expected = [&](const Track& person) {
        return iou(body_box(person), candidate.box) >= same_person_iou;
      };
      candidate.sure |= std::ranges::any_of(missing_, expected) || std::ranges::any_of(people_, expected);
    }
    if (detector_.boxes_bodies) check_by_boxes(candidates);
    if (detector_.finds_heads) {
      // Someone who is back must pass the same checks as the others.
      for (const Track& person : std::exchange(found, {})) people_.push_back(with_own_model(person));
      check_by_heads(candidates);
    }
    add_newcomers(candidates, std::move(found));
  }

 private:
  bool doubtful(const Track& person) const { return person.score < model_.start_score; }

  /// Returns where the people are, with room for their hair, hands and clothes. It is empty if anyone is in doubt or
  /// missing, since they need the detector.
  std::vector<Box> settled_boxes() const {
    if (!missing_.empty()) return {};
    std::vector<Box> boxes;
    for (const Track& person : people_) {
      if (doubtful(person)) return {};
      boxes.push_back(expanded(person.box, 0.15F * size_of(person)));
    }
    return boxes;
  }

  /// Infers the pose again with the lane's model, if the detector confirmed it with a network of its own.
  Track with_own_model(const Track& person) const {
    if (person.crop_convention == model_.crop_convention) return person;
    return person.continued_by(model_.infer_one(frame_.image, model_.crop_for(person), run_));
  }

  std::optional<Track> confirm(Candidate candidate, const std::vector<Track>& known) const {
    candidate.heads = tracker_.strays.with_heads_of(known);
    std::optional<Detection> person = detector_.confirm(frame_.image, candidate, detections_of(known), run_);
    if (!person) return std::nullopt;
    return Track{std::move(*person)};
  }

  /// Notes that a detector has seen the person. Their colours can stand in for it later, but only if there was no
  /// doubt.
  void mark_detected(Track& person, bool by_face = false) const {
    person.last_confirmed = frame_.time;
    if (detector_.finds_heads && (by_face || person.score >= model_.clear_score()))
      person.detected_colours = std::make_shared<Appearance>(person, frame_.image);
  }

  /// Each frame, one missing person is sought where they should be. A tile is added there too if one is due.
  std::vector<Track> search_for_missing(std::vector<Crop>& tiles) {
    if (missing_.empty()) return {};
    const Track& missing = missing_[tracker_.frames() % std::ssize(missing_)];
    // The last joints that were seen may be few, so a detector of whole bodies gets more room.
    const float side =
        2 * std::max({size_of(missing), 32.0F, detector_.boxes_bodies ? missing.next_crop.size.height : 0});
    if (tracker_.plan.take_missing_search()) tiles.push_back({centre_of(missing.box), {side, side}});
    std::optional<Track> person = confirm(detector_.expect(missing), people_);
    // Of someone who has just walked out, an arm may still show. A network makes a whole person of that.
    if (!person || !partly_clear(*person)) return {};
    return {missing.continued_by(std::move(*person))};
  }

  /// Crops that are made from poorly seen joints shrink, or settle on furniture. So such a track takes the detector's
  /// box whenever there is one, and ends when there has long been none, or no part is clear.
  void check_by_boxes(const std::vector<Candidate>& candidates) {
    for (const Candidate& candidate : candidates) {
      const auto fit = [&](const Track& person) { return iou(body_box(person), candidate.box); };
      const auto held = std::ranges::max_element(people_, {}, fit);
      if (held == people_.end() || fit(*held) < same_person_iou || !doubtful(*held) ||
          held->last_confirmed == frame_.time)
        continue;
      std::vector<Track> others = people_;
      others.erase(others.begin() + (held - people_.begin()));
      if (std::optional<Track> anew = confirm(candidate, others)) {
        anew->id = held->id;
        mark_detected(*anew);
        *held = std::move(*anew);
      }
    }
    const double patience = std::max(1.0, 3 * detector_.tiling.scales[0].period);
    std::erase_if(people_, [&](const Track& person) {
      return doubtful(person) && (frame_.time - person.last_confirmed > patience || !partly_clear(person));
    });
    for (Track& person : people_) {
      if (!doubtful(person)) person.last_confirmed = frame_.time;
    }
  }

  /// Gives every face a pose, and ends the tracks that show no sign of a person. Takes the faces out of `candidates`.
  void check_by_heads(std::vector<Candidate>& candidates) {
    const bool due = tracker_.plan.take_head_check();
    const std::vector<Circle> heads = tracker_.strays.with_heads_of(people_);
    for (const Track& person : people_) {
      const bool has_neighbours = !neighbours_in(person.next_crop, head_of(person), heads).empty();
      const auto is_own_face = [&](const Candidate& found) {
        return is_sure_face(found) && owns_face(person, found.box);
      };
      // A neighbour's tile may have shown their face already.
      if ((due || has_neighbours || doubtful(person)) && std::ranges::none_of(candidates, is_own_face))
        std::ranges::move(detector_.faces_around(frame_.image, person, run_), std::back_inserter(candidates));
    }

    std::vector<Track> faceless = std::exchange(people_, {});
    const std::vector<Candidate> unowned = match_faces(take_faces(candidates), faceless);
    for (const Candidate& face : unowned) add_owner_of(face, candidates, faceless);
    for (Track& person : faceless) {
      const auto shares_body = [&](const Track& other) { return same_shoulders(person, other); };
      if (std::ranges::none_of(people_, shares_body) && has_other_sign(person, candidates, due))
        people_.push_back(std::move(person));
    }
    tracker_.strays.prune(frame_.time, people_);
  }

  /// Moves the owner of each face from `faceless` to the people. Returns the other faces whose poses are due to be
  /// inferred.
  std::vector<Candidate> match_faces(const std::vector<Candidate>& faces, std::vector<Track>& faceless) {
    std::vector<Candidate> unowned;
    for (const Candidate& face : faces) {
      const auto owns = [&](const Track& person) { return owns_face(person, face.box); };
      if (const auto owner = std::ranges::find_if(faceless, owns); owner != faceless.end()) {
        accept_with_face(std::move(*owner), face);
        faceless.erase(owner);
      } else if (std::ranges::none_of(people_, owns) && tracker_.strays.add(head_around(face.box), frame_.time)) {
        unowned.push_back(face);
      }
    }
    return unowned;
  }

  /// A head at the same place comes with a crop that follows the body's bend, so that is tried first.
  std::optional<Track> pose_under(const Candidate& face, const std::vector<Candidate>& heads,
                                  const std::vector<Track>& known) const {
    const auto head = std::ranges::find_if(heads, [&](const Candidate& other) {
      const float ratio = body_size(other) / body_size(face);
      return !other.is_face && other.box.contains(centre_of(face.box)) && ratio > 0.5F && ratio < 2;
    });
    std::optional<Track> by_head = head != heads.end() ? confirm(*head, known) : std::nullopt;
    if (by_head && !owns_face(*by_head, face.box)) by_head.reset();
    if (by_head && by_head->score >= model_.clear_score()) return by_head;
    std::optional<Track> by_face = confirm(face, known);
    return by_head && (!by_face || by_head->score > by_face->score) ? by_head : by_face;
  }

  /// Adds the person whose face it is. They take over a track that has slipped off that face.
  void add_owner_of(const Candidate& face, const std::vector<Candidate>& heads, std::vector<Track>& faceless) {
    const Circle head = head_around(face.box);
    const auto slipped = std::ranges::find_if(faceless, [&](const Track& person) {
      const Circle own = head_of(person);
      return cv::norm(own.centre - head.centre) < std::max(1.5F * head.radius, own.radius);
    });
    std::vector<Track> known = people_;
    for (auto person = faceless.begin(); person != faceless.end(); ++person) {
      if (person != slipped) known.push_back(*person);
    }
    if (slipped == faceless.end() && !worth_inferring(face, known)) return;
    std::optional<Track> person = pose_under(face, heads, known);
    if (!person) return;
    if (slipped != faceless.end()) {
      person->id = slipped->id;
      faceless.erase(slipped);
    }
    accept_with_face(with_own_model(*person), face);
  }

  /// Without the hips, a network can only guess at its next crop, and among neighbours that guess grows until it holds
  /// two people. So there the face gives the crop.
  void accept_with_face(Track person, const Candidate& face) {
    const bool hips_seen = person.seen(Joint::left_hip) || person.seen(Joint::right_hip);
    if (!frame_.still && !person.crop.painted.empty() && !hips_seen) person.next_crop = face.crop.value();
    mark_detected(people_.emplace_back(std::move(person)), true);
  }

  /// No detector sees every back of a head. So a clear pose also counts while it lies on the colours that it had when
  /// one last did.
  bool has_other_sign(Track& person, const std::vector<Candidate>& heads, bool may_check) const {
    const auto explained = [&](const Candidate& head) { return detector_.explains(person, head); };
    const auto keeps_colours = [&] {
      const auto similarity = person.detected_colours->similarity(Appearance(person, frame_.image));
      return similarity && similarity->mean >= least_similarity;
    };
    const bool is_clear = !doubtful(person) && person.detected_colours && keeps_colours();
    if (is_clear) person.last_confirmed = frame_.time;
    const bool needs_check = !is_clear && may_check;
    if (std::ranges::any_of(heads, explained) || (needs_check && detector_.sees_head(frame_.image, person, run_)))
      mark_detected(person);
    return frame_.time - person.last_confirmed <= head_patience;
  }

  /// A detector with the wrong input settings sees people everywhere, so the candidates that one frame may try are
  /// counted.
  bool worth_inferring(const Candidate& candidate, const std::vector<Track>& present) {
    if (inferences_left_ == 0 || body_size(candidate) < tracker_.least_size(present, frame_.image.size())) return false;
    --inferences_left_;
    return true;
  }

  void add_newcomers(const std::vector<Candidate>& candidates, std::vector<Track> found) {
    for (const Candidate& candidate : candidates) {
      const auto explains = [&](const Track& person) { return detector_.explains(person, candidate); };
      if (std::ranges::any_of(people_, explains) || std::ranges::any_of(found, explains)) continue;
      if (!worth_inferring(candidate, people_)) continue;
      if (std::optional<Track> person = confirm(candidate, people_)) found.push_back(std::move(*person));
    }
    for (const Track& person : pose_nms(std::move(found))) mark_detected(people_.emplace_back(with_own_model(person)));
  }

  const Frame& frame_;
  const PoseModel& model_;
  const Detector& detector_;
  IdTracker& tracker_;
  std::vector<Track>& people_;
  const RunBatch& run_;
  const std::vector<Track> missing_;
  size_t inferences_left_;
};

}  // namespace

void search_people(const Frame& frame, const PoseModel& model, const Detector& detector, IdTracker& tracker,
                   std::vector<Track>& people, const RunBatch& run) {
  PeopleSearch(frame, model, detector, tracker, people, run).run();
}

}  // namespace posescope
