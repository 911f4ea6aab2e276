#pragma once

#include <optional>
#include <span>

namespace posescope {

struct LaneSpeed {
  bool ready = false;
  double flops = 0;  // This is the arithmetic of the lane's network.
  double ms = 0;     // This is the median pass, or 0 before the first.
  size_t samples = 0;
};

/// Chooses the lane that should find the people. The lead moves to a later lane that is clearly faster, and back to an
/// earlier one that is about as fast. Between the two it stays, so that it doesn't flutter. Returns nothing if no lane
/// is ready.
std::optional<size_t> choose_leader(std::span<const LaneSpeed> lanes, std::optional<size_t> present);

}  // namespace posescope
