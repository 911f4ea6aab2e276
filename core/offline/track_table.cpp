#include "offline/track_table.h"

#include <utility>

#include "fitting/measure.h"

namespace posescope {

TrackTable::TrackTable(const SourceInfo& source, Names names, const Measuring& measuring)
    : fps_(source.fps > 0 ? source.fps : 1),
      size_(source.size),
      stated_frames_(source.frames),
      first_names_(names),
      names_(std::move(names)),
      first_measuring_(measuring) {
  if (measuring.scale && measuring.scale->pixels == 0) std::swap(unmeasured_, first_measuring_.scale);
  measuring_ = first_measuring_;
}

void TrackTable::measure_scale() {
  if (!unmeasured_) return;
  first_measuring_.scale = measured(*unmeasured_, motion_, size_);
  measuring_ = corrected(first_measuring_, done_);
}

void TrackTable::add(AnalysedFrame frame) { add_to_motion(frames_.emplace_back(std::move(frame))); }

void TrackTable::add_to_motion(const AnalysedFrame& frame) {
  std::vector<Sample> people = smooth_ || frame.unsmoothed.empty() ? frame.people : frame.unsmoothed;
  posescope::correct(people, frame.index, done_, Correcting::ids_and_joints);
  main_mover_.reset();
  for (Sample& sample : people) {
    if (sample.body->measures.keeps_to_picture != picture_angles_) {
      Pose person = *sample.body;
      person.measures.keeps_to_picture = picture_angles_;
      sample.measure(person);
    }
    motion_[sample.id].push_back(sample);
  }
}

void TrackTable::forget_before(double time) {
  main_mover_.reset();
  frames_.erase(frames_.begin(), std::ranges::lower_bound(frames_, time, {}, &AnalysedFrame::time));
  std::erase_if(motion_, [&](const auto& track) { return track.second.back().time < time; });
  std::erase_if(forgotten_, [&](const auto& track) { return !motion_.contains(track.first); });
  for (auto& [id, samples] : motion_) {
    RangeOfMotion whole = range_of_motion(id);
    std::vector<Repetition>& earlier = whole.repetitions.all;
    // The cut never falls within a repetition, which would then read as unfinished.
    double cut = time;
    for (const Repetition& repetition : earlier) {
      if (repetition.start.time < time && time <= repetition.end.time) cut = repetition.end.time;
    }
    samples.erase(samples.begin(), std::ranges::lower_bound(samples, cut, {}, &Sample::time));
    const size_t still_there = repetitions_of(samples, measuring_.counting).all.size();
    earlier.resize(earlier.size() - std::min(still_there, earlier.size()));
    forgotten_[id] = std::move(whole);
  }
}

RangeOfMotion TrackTable::range_of_motion(int id, Period period) const {
  RangeOfMotion range = posescope::range_of_motion(samples_within(motion_.at(id), period), measuring_.counting);
  if (!forgotten_.contains(id)) return range;
  const RangeOfMotion& earlier = forgotten_.at(id);
  Repetitions& now = range.repetitions;
  if (now.all.empty() && measuring_.counting == count_the_best) now.angle = earlier.repetitions.angle;
  if (pair_of(now.angle) == pair_of(earlier.repetitions.angle) && measuring_.counting != count_none)
    now.all.insert(now.all.begin(), earlier.repetitions.all.begin(), earlier.repetitions.all.end());
  range.frames += earlier.frames;
  range.seconds += earlier.seconds;
  for (size_t angle = 0; angle < angle_count; ++angle) {
    range.frames_seen[angle] += earlier.frames_seen[angle];
    if (const Extent& extent = earlier.extents[angle]; !extent.empty()) {
      range.extents[angle].add(extent.least);
      range.extents[angle].add(extent.most);
    }
  }
  return range;
}

std::optional<int> TrackTable::main_mover() const {
  if (!main_mover_) main_mover_ = posescope::main_mover(motion_);
  return main_mover_;
}

void TrackTable::set_smoothing(bool on) {
  smooth_ = on;
  apply_corrections();
}

void TrackTable::set_picture_angles(bool on) {
  picture_angles_ = on;
  apply_corrections();
}

void TrackTable::apply_corrections() {
  motion_.clear();
  for (const AnalysedFrame& frame : frames_) add_to_motion(frame);
  Motion changed;
  for (auto& [id, samples] : motion_) {
    if (std::vector<Sample> some = remeasure(samples); !some.empty()) changed[id] = std::move(some);
  }
  remeasured_ = changed.empty() ? nullptr : std::make_shared<Motion>(std::move(changed));
  names_ = corrected(first_names_, done_);
  measuring_ = corrected(first_measuring_, done_);
}

double TrackTable::length() const { return std::max({0.0, reached(), complete_ ? 0 : time_of(stated_frames_ - 1)}); }

double TrackTable::time_of(int64_t frame) const {
  if (frames_.empty()) return static_cast<double>(frame) / fps_;
  const auto found = std::ranges::lower_bound(frames_, frame, {}, &AnalysedFrame::index);
  const AnalysedFrame& known = found != frames_.end() ? *found : frames_.back();
  return known.time + static_cast<double>(frame - known.index) / fps_;
}

int64_t TrackTable::frame_near(double time) const {
  if (frames_.empty()) return std::llround(time * fps_);
  const auto after = std::ranges::lower_bound(frames_, time, {}, &AnalysedFrame::time);
  if (after == frames_.begin() || after == frames_.end()) {
    const AnalysedFrame& known = after == frames_.end() ? frames_.back() : *after;
    return known.index + std::llround((time - known.time) * fps_);
  }
  const auto before = std::prev(after);
  return after->time - time < time - before->time ? after->index : before->index;
}

Period TrackTable::period_of(int64_t first, int64_t last) const {
  // The period's ends lie halfway between frames, so that it holds the right ones even while their times are estimates.
  const auto before = [&](int64_t frame) { return (time_of(frame - 1) + time_of(frame)) / 2; };
  return {first > 0 ? before(first) : 0, last < INT64_MAX ? before(last + 1) : INFINITY};
}

void TrackTable::correct(Correction correction) {
  done_.push_back(std::move(correction));
  undone_.clear();
  apply_corrections();
}

std::vector<Correction> TrackTable::take_corrections() {
  undone_.clear();
  std::vector<Correction> taken = std::exchange(done_, {});
  if (!taken.empty()) apply_corrections();
  return taken;
}

void TrackTable::undo() {
  if (done_.empty()) return;
  undone_.push_back(done_.back());
  done_.pop_back();
  apply_corrections();
}

void TrackTable::redo() {
  if (undone_.empty()) return;
  done_.push_back(undone_.back());
  undone_.pop_back();
  apply_corrections();
}

}  // namespace posescope
