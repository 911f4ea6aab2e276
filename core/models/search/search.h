#pragma once

#include "models/detector.h"

namespace posescope {

/// The steps that the search by heads and the search by boxes have in common. It lives for one frame.
class Search : protected SearchSubject {
 protected:
  Search(const SearchSubject& subject, const Detector& detector);

  /// Runs the detector on the tiles that are due, and returns its candidates, the best first. One missing person is
  /// also sought where they should be, in a tile of the side that `tile_side` gives, and goes to `returned`.
  std::vector<Candidate> look(float (*tile_side)(const Track& missing), std::vector<Track>& returned);

  /// Returns a pose, by the lane's model, for each of `found` and for each candidate who is nobody known.
  std::vector<Track> newcomers(const std::vector<Candidate>& candidates, std::vector<Track> found);

  const std::vector<Track>& missing() const { return missing_; }
  bool doubtful(const Track& person) const { return person.score < model.start_score; }
  std::optional<Track> confirm(Candidate candidate, const std::vector<Track>& known) const;

  /// Infers the pose again with the lane's model, if the detector confirmed it with a network of its own.
  Track with_own_model(const Track& person) const;

  /// A detector with the wrong input settings sees people everywhere, so a frame may try only so many candidates.
  bool worth_inferring(const Candidate& candidate, const std::vector<Track>& present);

 private:
  std::vector<Box> settled_boxes() const;

  const Detector& detector_;
  const std::vector<Track> missing_;
  size_t inferences_left_;
};

float body_size(const Candidate& candidate);
void sort_best_first(std::vector<Candidate>& candidates);

}  // namespace posescope
