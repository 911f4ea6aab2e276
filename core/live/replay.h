#pragma once

#include "live/session_view.h"

namespace posescope {

/// The lanes of a result file, shown as if they ran.
class Replay {
 public:
  explicit Replay(const Header& header);

  /// Takes one frame's results, one for each lane of the file.
  void show(const std::vector<Result>& results);

  /// As many as the window holds.
  const std::vector<LaneView>& lanes() const { return lanes_; }

 private:
  std::vector<LaneView> lanes_;
};

}  // namespace posescope
