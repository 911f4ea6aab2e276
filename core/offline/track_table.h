#pragma once

#include <deque>

#include "kinematics/path.h"
#include "kinematics/range_of_motion.h"
#include "results/excerpt.h"

namespace posescope {

/// Holds one frame's people.
struct AnalysedFrame {
  int64_t index;
  double time;
  std::vector<Sample> people;
  std::vector<Sample> unsmoothed{};  // This is empty for saved results and live sources, which have only one kind.
};

/// Holds what is known of a source's people over time, with the user's corrections. It has no threads and no window.
class TrackTable {
 public:
  explicit TrackTable(const SourceInfo& source = {}, Names names = {}, const Measuring& measuring = {});

  /// Frames come in order.
  void add(AnalysedFrame frame);

  /// Notes that there are no more frames, so that the length is that of the known ones.
  void complete() { complete_ = true; }

  /// Drops old frames of a live source, which has no end. Their extents and repetitions still count.
  void forget_before(double time);

  /// Measures a height that came with saved results. There is no scale until then, nor if this fails.
  void measure_scale();

  void set_smoothing(bool on);
  bool is_smoothed() const { return smooth_; }
  void set_picture_angles(bool on);

  const Motion& motion() const { return motion_; }
  RangeOfMotion range_of_motion(int id, Period period = {}) const;
  const Names& names() const { return names_; }
  const Measuring& measuring() const { return measuring_; }
  cv::Size frame_size() const { return size_; }
  Ruler ruler() const { return {measuring_.scale, size_}; }
  std::optional<int> main_mover() const;

  /// Returns the time of the last frame, which is estimated until the clip is complete. Pictures count a second each.
  double length() const;

  /// Returns the time of the last frame that is known, or -1.
  double reached() const { return frames_.empty() ? -1 : frames_.back().time; }

  // Past the known frames, these go by the frame rate.
  double time_of(int64_t frame) const;
  int64_t frame_near(double time) const;
  Period period_of(int64_t first, int64_t last) const;

  const std::vector<Correction>& corrections() const { return done_; }
  /// Returns all frames and people as they are here, for the results that this table was made from.
  Excerpt excerpt() const {
    return {.corrections = done_, .remeasured = remeasured_, .picture_angles = picture_angles_};
  }
  void correct(Correction correction);
  /// Undoes all corrections for good, and returns them.
  std::vector<Correction> take_corrections();
  void undo();
  void redo();
  bool can_redo() const { return !undone_.empty(); }

 private:
  void add_to_motion(const AnalysedFrame& frame);
  void apply_corrections();

  double fps_;
  cv::Size size_;
  int64_t stated_frames_;
  bool complete_ = false, smooth_ = true, picture_angles_ = false;
  std::deque<AnalysedFrame> frames_;  // The frames are kept as they were found, without corrections.
  Names first_names_, names_;
  Measuring first_measuring_, measuring_;
  std::optional<Scale> unmeasured_;
  Motion motion_;
  std::shared_ptr<const Motion> remeasured_;
  mutable std::optional<int> main_mover_;   // This is kept until the motion changes.
  std::map<int, RangeOfMotion> forgotten_;  // This is what the dropped frames added for each id.
  std::vector<Correction> done_, undone_;
};

}  // namespace posescope
