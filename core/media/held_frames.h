#pragma once

#include "media/source.h"

namespace posescope {

/// A few seconds of a camera, stream or pipe, kept in memory so that they can be read again and again.
class HeldFrames {
 public:
  static constexpr int64_t usual_count = 150, most_bytes = int64_t{1} << 30;

  explicit HeldFrames(SourceInfo live, int64_t count = usual_count) : info_(std::move(live)), count_(count) {}

  /// Does nothing once it is full.
  void add(const Frame& frame);
  /// Runs from 0 to 1.
  double fullness() const;

  /// Returns a video of the frames, which keep their numbers and times.
  std::unique_ptr<Source> open() const;

 private:
  SourceInfo info_;
  int64_t count_;
  double bytes_ = 0;
  std::vector<Frame> frames_;
};

}  // namespace posescope
