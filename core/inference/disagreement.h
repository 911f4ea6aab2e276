#pragma once

#include "pose/agreement.h"
#include "results/result.h"

namespace posescope {

/// How one lane has differed from the first over time. Its memory does not grow with the source's length.
class Disagreement {
 public:
  static constexpr size_t most_points = 1024, most_moments = 5;

  /// Of a camera or stream, only so much is kept: enough to notice something, and to reach for the mouse.
  static constexpr double live_seconds = 30;

  /// The worst of one frame, or of several neighbours in a long clip.
  struct Point {
    int64_t frame;
    double time;
    std::optional<double> distance;
    bool people_differ;
  };

  /// A frame as both lanes saw it. Going back to it in the source would give other crops, or be impossible.
  struct Moment {
    std::shared_ptr<const Result> first, own;
    Agreement agreement;

    const Frame& frame() const { return own->frame; }
  };

  /// Frames may come in any order, and again. Each then keeps its worst reading.
  Agreement add(const std::shared_ptr<const Result>& first, const std::shared_ptr<const Result>& own, bool live);

  /// The points are in the order of their frames.
  const std::vector<Point>& curve() const { return curve_; }
  /// The worst comes first. Frames on which the lanes are equal are not among them.
  const std::vector<Moment>& worst() const { return worst_; }

 private:
  void add_point(const Point& point);
  void add_moment(const Moment& moment);

  std::vector<Point> curve_;
  int64_t frames_a_point_ = 1;
  std::vector<Moment> worst_;
};

}  // namespace posescope
