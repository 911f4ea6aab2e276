#pragma once

#include "pose/pose.h"

namespace posescope {

/// Where somebody was at one time.
struct Spot {
  double time = 0;
  Point centre;
  float size = 1;
};

Spot spot_of(const Pose& person, double time);

/// One end of a course, with the wobble of single frames averaged out.
struct Heading : Spot {
  Point velocity;
  double seconds = 0;  // It was watched for this long.

  /// Returns where they should be at a time before or after.
  Point at(double when) const;
};

/// The first and last moments of somebody's way. It forgets what lies between.
class Course {
 public:
  /// Spots come in the order of time, or all in the reverse order.
  void add(const Spot& spot);
  void add(const Course& later);

  Heading start() const;
  Heading end() const;

 private:
  std::vector<Spot> spots_;
};

}  // namespace posescope
