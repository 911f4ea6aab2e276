#pragma once

#include "live/session_view.h"

namespace posescope {

/// Shows the lanes of a result file as if they ran.
class Replay {
 public:
  explicit Replay(const Header& header);

  /// Takes one frame's results, one for each lane of the file.
  void show(const std::vector<Result>& results);

  /// Returns the file's lanes, or as many of them as the window holds.
  const std::vector<LaneView>& lanes() const { return lanes_; }

 private:
  std::vector<LaneView> lanes_;
};

}  // namespace posescope
