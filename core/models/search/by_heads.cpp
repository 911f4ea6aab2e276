#include "models/search/by_heads.h"

#include "models/search/search.h"
#include "pose/heads.h"
#include "pose/pose_nms.h"

namespace posescope {
namespace {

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

class HeadSearch : Search {
 public:
  HeadSearch(const SearchSubject& subject, const HeadDetector& detector)
      : Search(subject, detector), detector_(detector) {}

  void find_people() {
    const auto tile_side = [](const Track& missing) {
      return 2 * std::max(size_of(missing), by_heads.least_missing_px);
    };
    std::vector<Track> returned;
    std::vector<Candidate> candidates = look(tile_side, returned);
    // Someone who is back must pass the same checks as the others.
    for (const Track& person : returned) people.push_back(with_own_model(person));
    check_tracks(candidates);
    for (const Track& person : newcomers(candidates, {})) mark_detected(people.emplace_back(person));
  }

 private:
  /// Their colours can stand in for the detector later, but only if there was no doubt.
  void mark_detected(Track& person, bool by_face = false) const {
    person.last_confirmed = frame.time;
    if (by_face || person.score >= model.clear_score())
      person.detected_colours = std::make_shared<Appearance>(person, frame.image);
  }

  /// Notes a face that nobody owns. Returns false if it was there a moment ago, and so has been tried already.
  bool add_stray(const Circle& head) {
    for (StrayFace& stray : tracker.strays) {
      if (!same_head(stray.head, head)) continue;
      stray.head = head;
      return false;
    }
    tracker.strays.push_back({head, frame.time});
    return true;
  }

  /// Drops the faces that are due for another try, or that are now somebody's.
  void prune_strays() {
    std::erase_if(tracker.strays, [&](const StrayFace& stray) {
      const auto owns = [&](const Track& person) { return same_head(head_of(person), stray.head); };
      return std::abs(frame.time - stray.since) > by_heads.stray_period || std::ranges::any_of(people, owns);
    });
  }

  /// Gives every face a pose, and ends the tracks that show no sign of a person. Takes the faces out of `candidates`.
  void check_tracks(std::vector<Candidate>& candidates) {
    const bool due = tracker.plan.take_check(by_heads.check_period);
    const std::vector<Circle> heads = tracker.heads_with(people);
    for (const Track& person : people) {
      const bool has_neighbours = !neighbours_in(person.next_crop, head_of(person), heads).empty();
      const auto is_own_face = [&](const Candidate& found) {
        return is_sure_face(found) && owns_face(person, found.box);
      };
      // A neighbour's tile may have shown their face already.
      if ((due || has_neighbours || doubtful(person)) && std::ranges::none_of(candidates, is_own_face))
        std::ranges::move(detector_.faces_around(frame.image, person, run), std::back_inserter(candidates));
    }

    std::vector<Track> faceless = std::exchange(people, {});
    const std::vector<Candidate> unowned = match_faces(take_faces(candidates), faceless);
    for (const Candidate& face : unowned) add_owner_of(face, candidates, faceless);
    for (Track& person : faceless) {
      const auto shares_body = [&](const Track& other) { return same_shoulders(person, other); };
      if (std::ranges::none_of(people, shares_body) && has_other_sign(person, candidates, due))
        people.push_back(std::move(person));
    }
    prune_strays();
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
      } else if (std::ranges::none_of(people, owns) && add_stray(head_around(face.box))) {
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
      return !other.is_face && other.box.contains(centre_of(face.box)) && ratio > 1 / by_heads.body_ratio &&
             ratio < by_heads.body_ratio;
    });
    std::optional<Track> by_head = head != heads.end() ? confirm(*head, known) : std::nullopt;
    if (by_head && !owns_face(*by_head, face.box)) by_head.reset();
    if (by_head && by_head->score >= model.clear_score()) return by_head;
    std::optional<Track> by_face = confirm(face, known);
    return by_head && (!by_face || by_head->score > by_face->score) ? by_head : by_face;
  }

  /// Adds the person whose face it is. They take over a track that has slipped off that face.
  void add_owner_of(const Candidate& face, const std::vector<Candidate>& heads, std::vector<Track>& faceless) {
    const Circle head = head_around(face.box);
    const auto slipped = std::ranges::find_if(faceless, [&](const Track& person) {
      const Circle own = head_of(person);
      return cv::norm(own.centre - head.centre) < std::max(by_heads.slip_radii * head.radius, own.radius);
    });
    std::vector<Track> known = people;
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
    if (!frame.still && !person.crop.painted.empty() && !hips_seen) person.next_crop = face.crop.value();
    mark_detected(people.emplace_back(std::move(person)), true);
  }

  /// No detector sees every back of a head. So a clear pose also counts while it lies on the colours that it had when
  /// one last did.
  bool has_other_sign(Track& person, const std::vector<Candidate>& heads, bool may_check) const {
    const auto explained = [&](const Candidate& head) { return detector_.explains(person, head); };
    const auto keeps_colours = [&] {
      const auto similarity = person.detected_colours->similarity(Appearance(person, frame.image));
      return similarity && similarity->mean >= least_similarity;
    };
    const bool is_clear = !doubtful(person) && person.detected_colours && keeps_colours();
    if (is_clear) person.last_confirmed = frame.time;
    const bool needs_check = !is_clear && may_check;
    if (std::ranges::any_of(heads, explained) || (needs_check && detector_.sees_head(frame.image, person, run)))
      mark_detected(person);
    return frame.time - person.last_confirmed <= by_heads.patience;
  }

  const HeadDetector& detector_;
};

}  // namespace

void HeadDetector::search(const SearchSubject& subject) const { HeadSearch(subject, *this).find_people(); }

}  // namespace posescope
