#pragma once

#include <map>

#include "pose/detection.h"

namespace posescope {

/// Gives each person a yaw that passes from one kind of view to the next only when it is well past their border.
/// Otherwise the angles of someone who stands at a border would change their sign from frame to frame.
class YawFilter {
 public:
  void apply(std::vector<Detection>& people);

 private:
  std::map<int, int> yaws_;  // These are the last frame's, by id.
};

}  // namespace posescope
