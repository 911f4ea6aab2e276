#pragma once

#include "pose/pose.h"

namespace posescope {

/// Frames a person as a camera operator would: it holds still while they sway, and catches up when they move on.
class SteadyZoom {
 public:
  void follow(const Pose& person, double time);

  /// Returns the part of the frame to show, which is empty until somebody has been followed.
  const Box& view() const { return view_; }

 private:
  Box view_;
  std::optional<int> id_;
  double time_ = 0;
};

}  // namespace posescope
