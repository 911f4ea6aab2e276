#pragma once

#include "pose/heads.h"
#include "tracking/track.h"

namespace posescope {

/// Faces that belong to no track, such as those of people who are left out or mostly hidden.
class StrayFaces {
 public:
  /// Takes a face that nobody owns. Returns false if it was there a moment ago, and so has had its look.
  bool add(const Circle& head, double time);

  /// Drops those that are due for another look, or that are now somebody's.
  void prune(double time, const std::vector<Track>& people);

  /// All the heads that are known.
  std::vector<Circle> with_heads_of(const std::vector<Track>& people) const;

 private:
  struct Stray {
    Circle head;
    double since;
  };
  std::vector<Stray> strays_;
};

}  // namespace posescope
