#pragma once

#include <string>
#include <vector>

namespace posescope {

struct LaneCost {
  double ms;  // This is the usual time of its frame.
  std::string device;
  int group = -1;  // It was in this group before.
};

/// Groups the lanes that can work on the same frames without holding the quickest of them back much. Returns each
/// lane's group, where 0 is the quickest. The lanes' order makes no difference.
std::vector<int> groups_in_step(const std::vector<LaneCost>& lanes, double frame_interval_ms);

}  // namespace posescope
