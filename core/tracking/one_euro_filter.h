#pragma once

#include <map>

#include "pose/detection.h"

namespace posescope {

/// Runs a One Euro filter on each joint. It averages over a third of a second while a joint rests, and hardly at all
/// while it moves. Scores are steadied too, so that a joint near any threshold does not blink.
class OneEuroFilter {
 public:
  void apply(std::vector<Detection>& people, double time, cv::Size frame);

 private:
  struct Joint {
    Point value, measured, speed;
    float mean_score, shown_score;
    Point pace{};  // This is how fast it has lately moved along each axis, either way.
  };
  struct WorldJoint {
    cv::Vec3f value, measured, speed;
  };

  static void smooth_world(Points& points, std::vector<WorldJoint>& joints, float seconds);

  std::map<int, std::vector<Joint>> people_;
  std::map<int, std::vector<WorldJoint>> worlds_;
  double time_ = 0;
};

/// Runs the same kind of filter forwards and then backwards over all poses of one person, so that nothing trails.
void smooth_both_ways(std::span<const TimedPose> poses);

}  // namespace posescope
