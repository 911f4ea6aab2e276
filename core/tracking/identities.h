#pragma once

#include "tracking/appearance.h"
#include "tracking/track.h"

namespace posescope {

/// Decides who is who, from where each person was heading and how they look. An id is never used twice.
class Identities {
 public:
  /// People whom the user has `chosen` are remembered however long they are gone, and must then prove who they are.
  explicit Identities(bool chosen) : chosen_(chosen) {}

  /// Gives each person the id of an earlier one, or none. An id that they come with says whose crop showed them. If
  /// they are then nobody known, that crop has strayed, and they are dropped.
  void match_ids(std::vector<Track>& people, const cv::Mat& image, double time) const;

  /// Takes the people of a frame, gives new ids to those who have none, and drops those who are yet to prove theirs.
  void remember(std::vector<Track>& people, const cv::Mat& image, double time);

  /// Returns the people who are remembered but not among `present`, moved to where they should be by now.
  std::vector<Track> missing(const std::vector<Track>& present, double time) const;

  float likeness_to(int id, const Appearance& colours) const;

  /// Treats everybody as if they had been gone for a frame.
  void lose_sight();

  void forget(int id);
  void forget_all() { known_.clear(); }

 private:
  struct Known {
    Track person;
    Appearance appearance;
    double seen = 0;
    Point velocity;
    bool in_sight = true;  // They were seen in the last frame.

    int id() const { return person.id.value(); }
  };

  bool is_unrivalled(const Known& known, const Track& person, double gap) const;
  float mismatch(const Known& known, const Track& person, const Appearance& appearance, double time) const;
  bool update_known(Known& known, const Track& person, const Appearance& appearance, double time) const;
  bool remembered(const Known& known, double time) const;

  bool chosen_;
  std::vector<Known> known_;
  int next_id_ = 1;
};

}  // namespace posescope
