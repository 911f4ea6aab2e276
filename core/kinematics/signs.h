#pragma once

#include <map>
#include <span>

#include "kinematics/bends.h"
#include "pose/detection.h"

// One frame can only guess which way a joint bends. A bend can change its sign only where it passes through straight,
// so the guesses of a whole movement are pooled, and a curve has no step that the body did not make.
namespace posescope {

/// Holds one angle's bend at one time.
struct TimedBend : Bend {
  double time = 0;
};

/// Settles the signs of the picture's angles from the frames so far.
class SignFilter {
 public:
  void apply(std::vector<Detection>& people, double time);

 private:
  struct Held {
    TimedBend bend;    // This has the sign that it was given.
    TimedBend agreed;  // The frame's own guess was last about the same here.

    void follow(const TimedBend& next);
  };

  std::map<int, std::array<Held, angle_count>> people_;
};

/// Tells whether a pose's measures hold, so that its neighbours must fit in with them.
inline bool is_settled(const Pose& person) { return person.measures.in_picture && !person.measures.outdated; }

/// Returns one person's angles of a kind, for each of their poses. Those that are settled keep theirs.
std::vector<Angles> angles_with_hindsight(std::span<const TimedPose> track, AngleKind kind);

}  // namespace posescope
