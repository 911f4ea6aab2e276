#pragma once

#include "base/json.h"
#include "kinematics/path.h"
#include "kinematics/range_of_motion.h"
#include "results/result.h"

namespace posescope {

/// The tables give the paths of these.
inline constexpr std::array main_joints{Joint::nose,      Joint::left_wrist, Joint::right_wrist, Joint::left_hip,
                                        Joint::right_hip, Joint::left_ankle, Joint::right_ankle};

struct PersonSummary {
  std::string file;
  int id = 0;
  size_t frames = 0;
  double start = 0, end = 0;
  int64_t placed_joints = 0;
  RangeOfMotion range{};
  std::optional<std::string> name{};
  bool in_metres = false;                               // Only then are there paths.
  std::vector<std::pair<std::string, Travel>> paths{};  // They are in the skeleton's order, and rounded.

  /// Returns null for a joint without a path.
  const Travel* path(Joint joint) const;
  OrderedJson json() const;
};

/// Returns each person who is in the header's period. The header must have its `motion`, and `file` says what it is of.
std::vector<PersonSummary> summarise_motion(const Header& header, const std::string& file);

/// Returns a CSV with a row for each.
std::string summary_table(const std::vector<PersonSummary>& people);

}  // namespace posescope
