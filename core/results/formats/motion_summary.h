#pragma once

#include "base/json.h"
#include "results/result.h"

namespace posescope {

/// These are the joints whose paths the tables give.
const std::vector<std::string>& main_joints();

/// Returns an object for each person who is in the header's period, with their angles, repetitions and paths. The
/// header must have its `motion`, and `file` says what it is of.
OrderedJson summarise_motion(const Header& header, const std::string& file);

/// Returns those people as a CSV with a row for each.
std::string summary_table(const OrderedJson& people);

}  // namespace posescope
