#pragma once

#include <deque>

#include "results/excerpt.h"

namespace posescope {

/// Holds the angles of one frame's people.
struct AnalysedFrame {
  int64_t index;
  double time;
  std::vector<AngleSample> people;
  std::vector<AngleSample> unsmoothed{};  // This is empty for saved results and live sources, which have only one kind.
};

/// Holds what is known of a source's people over time, with the user's corrections. It has no threads and no window.
class TrackTable {
 public:
  explicit TrackTable(const SourceInfo& source = {}, Names names = {});

  /// Frames come in order.
  void add(AnalysedFrame frame);

  /// Notes that there are no more frames, so that the length is that of the known ones.
  void complete() { complete_ = true; }

  /// Drops old frames of a live source, which has no end. Their extents and repetitions still count.
  void forget_before(double time);

  void set_smoothing(bool on);

  const Motion& motion() const { return motion_; }
  RangeOfMotion range_of_motion(int id, Period period = {}) const;
  const Names& names() const { return names_; }

  /// Returns the time of the last frame, which is estimated until the clip is complete. Pictures count a second each.
  double length() const;

  /// Returns the time of the last frame that is known, or -1.
  double reached() const { return frames_.empty() ? -1 : frames_.back().time; }

  // Past the known frames, these go by the frame rate.
  double time_of(int64_t frame) const;
  int64_t frame_near(double time) const;
  Period period_of(int64_t first, int64_t last) const;

  const std::vector<Correction>& corrections() const { return done_; }
  void correct(Correction correction);
  void undo();
  void redo();
  bool can_redo() const { return !undone_.empty(); }

 private:
  void add_to_motion(const AnalysedFrame& frame);
  void apply_corrections();

  double fps_;
  int64_t stated_frames_;
  bool complete_ = false, smooth_ = true;
  std::deque<AnalysedFrame> frames_;  // The frames are kept as they were found, without corrections.
  Names first_names_, names_;
  Motion motion_;
  std::map<int, RangeOfMotion> forgotten_;  // This is what the dropped frames added for each id.
  std::vector<Correction> done_, undone_;
};

}  // namespace posescope
