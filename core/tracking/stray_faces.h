#pragma once

#include "pose/heads.h"
#include "tracking/track.h"

namespace posescope {

/// Holds faces that belong to no track, such as those of people who are left out or mostly hidden.
class StrayFaces {
 public:
  /// Takes a face that nobody owns. Returns false if it was there a moment ago, and so has been tried already.
  bool add(const Circle& head, double time);

  /// Drops the faces that are due for another try, or that are now somebody's.
  void prune(double time, const std::vector<Track>& people);

  /// Returns all the heads that are known.
  std::vector<Circle> with_heads_of(const std::vector<Track>& people) const;

 private:
  struct Stray {
    Circle head;
    double since;
  };
  std::vector<Stray> strays_;
};

}  // namespace posescope
