#pragma once

#include "pose/detection.h"

// How two lanes' people differ, before any smoothing.
namespace posescope {

struct JointDifference {
  int joint;  // Its place in the first lane's skeleton.
  float score_a, score_b;
  std::optional<float> distance;  // In the frame's pixels. A joint that only one lane sees has none.
};

/// Returns the joints that both skeletons have and at least one lane sees.
std::vector<JointDifference> joint_differences(const Detection& a, const Detection& b);

struct Agreement {
  int missed_people = 0, extra_people = 0;
  int lone_joints = 0;               // Those joints of the people in common that only one lane sees.
  std::optional<double> distance{};  // The mean over the joints that both see, in pixels.
  bool sides_exchanged = false;      // The panes may not show that, since they undo a sudden exchange.

  /// This ranks frames, from 0 to 1, by the person on whom the lanes differ most. It is the mean over their joints of
  /// the distance as a share of their size, or of the gap in score where only one lane sees the joint or the person.
  double severity = 0;
  std::optional<int> worst_id{};

  bool people_differ() const { return missed_people + extra_people > 0; }
  bool holds() const { return !people_differ() && lone_joints == 0 && distance.value_or(0) < 1; }

  /// Returns a text like "2 missed, 1 joint seen by only one, 0.40 px", or "" if neither lane sees anybody.
  std::string text(bool brief = false) const;
};

Agreement agreement(const std::vector<Detection>& first, const std::vector<Detection>& other);

}  // namespace posescope
