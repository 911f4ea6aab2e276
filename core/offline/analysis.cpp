#include "offline/analysis.h"

#include "inference/pipeline.h"
#include "media/fingerprint.h"

namespace posescope {
namespace {

/// A video waits for an analysis that is up to this many of its seconds behind, and for this long at each frame.
constexpr double most_seconds_behind = 2;
constexpr std::chrono::milliseconds patience(250);

/// Once the analysis is this far ahead, it takes only its fair share of the device.
constexpr double seconds_in_hand = 0.2;

/// A video doesn't wait for an analysis that would play it at under half its speed. The first frames are too few to
/// tell.
constexpr double slowest_awaited_speed = 0.5;
constexpr int64_t frames_to_tell_speed = 8;

}  // namespace

Analysis::Analysis(Subject subject, std::shared_ptr<const ResultFile> saved)
    : subject(std::move(subject)), saved_(std::move(saved)) {}

Analysis::Analysis(Subject subject, const LaneInfo& lane) : subject(std::move(subject)) {
  try {
    unsmoothed_ = ResultFile::temporary({this->subject.info, {lane}});
    smoothed_ = ResultFile::temporary(unsmoothed_->header);
  } catch (const std::exception& error) {
    status_ = {.ended = true, .fault = error.what()};
  }
}

void Analysis::work(const std::shared_ptr<Engine>& engine, int64_t most_frames, const CancelToken& cancel,
                    const std::function<void()>& after_frame) {
  if (status().ended) return;
  std::string fault;
  try {
    if (saved_) {
      for (const int64_t number : saved_->frames()) {
        cancel.throw_if_cancelled();
        const Result result = saved_->results(number).at(0);
        add({result.frame.index, result.frame.time, samples_of(result)}, 0);
      }
    } else {
      infer(engine, cancel, [&](int64_t done) {
        cancel.throw_if_cancelled();
        after_frame();
        return done < most_frames ? Next::go_on : Next::enough;
      });
    }
  } catch (const std::exception& error) {
    fault = error.what();
  }
  const std::lock_guard lock(mutex_);
  status_.fault = fault;
  status_.ended = true;
  news_.notify_all();
}

void Analysis::infer(const std::shared_ptr<Engine>& engine, const CancelToken& cancel,
                     const std::function<Next(int64_t)>& after_frame) {
  const Warn warn = [&](const std::string& warning) {
    const std::lock_guard lock(mutex_);
    status_.warnings.push_back(warning);
  };
  const std::unique_ptr<Source> source = open_source(subject.source, warn);
  require_same_source(subject.info, source->info);

  // A picture is steadied by further passes, which only the lane can make. A video's filter needs just the poses.
  const bool is_video = subject.info.kind == SourceKind::video;
  PoseOptions options = subject.options;
  if (is_video) options.smooth = false;
  Pipeline pipeline(engine, {subject.lane}, options, [&](const std::string&, double) { cancel.throw_if_cancelled(); });
  OneEuroFilter filter;
  const auto process = [&](const Frame& frame) {
    const Priority priority = is_awaited() ? Priority::leader : Priority::follower;
    Result unsmoothed = pipeline.process(frame, subject.info.kind, cancel, priority).at(0), smoothed = unsmoothed;
    if (is_video) filter.apply(smoothed.people, frame.time, frame.size());
    keep_to_show(unsmoothed);
    round_as_saved(unsmoothed);
    round_as_saved(smoothed);
    unsmoothed_->append(unsmoothed);
    smoothed_->append(smoothed);
    add({frame.index, smoothed.frame.time, samples_of(smoothed), samples_of(unsmoothed)}, smoothed.ms.total);
    return std::vector<Result>();
  };
  process_all(*source, {}, process, {}, after_frame, warn);
}

void Analysis::add(AnalysedFrame frame, double ms) {
  const std::lock_guard lock(mutex_);
  ++status_.frames;
  status_.reached = frame.time;
  inference_seconds_ += ms / 1e3;
  fresh_.push_back(std::move(frame));
  news_.notify_all();
}

void Analysis::keep_to_show(Result result) {
  const std::lock_guard lock(mutex_);
  const auto is_due = [&](const Result& kept) {
    return played(std::abs(kept.frame.time - shown_time_)) < 2 * seconds_in_hand;
  };
  result.frame.image.release();
  result.ms.total -= std::exchange(result.ms.search, 0);
  about_to_show_.push_back(std::move(result));
  std::erase_if(about_to_show_, std::not_fn(is_due));
}

std::optional<Result> Analysis::take_fresh_result(const Frame& frame) {
  const std::lock_guard lock(mutex_);
  std::erase_if(about_to_show_, [&](const Result& kept) { return kept.frame.time < frame.time - same_time; });
  if (about_to_show_.empty() || about_to_show_.front().frame.time > frame.time + same_time) return std::nullopt;
  Result result = std::move(about_to_show_.front());
  about_to_show_.pop_front();
  result.frame = frame;
  return result;
}

std::shared_ptr<const ResultFile> Analysis::poses(bool smooth) const {
  if (saved_) return saved_;
  return smooth ? smoothed_ : unsmoothed_;
}

std::optional<Result> Analysis::result_for(const Frame& frame, bool smooth) const {
  if (!has_reached(frame.time)) return std::nullopt;
  const std::shared_ptr<const ResultFile> file = poses(smooth);
  std::vector<Result> results = file->results(file->frame_at(frame.time).value_or(frame.index));
  return results.empty() ? Result() : std::move(results[0]);
}

Analysis::Status Analysis::status() const {
  const std::lock_guard lock(mutex_);
  return status_;
}

std::vector<AnalysedFrame> Analysis::take_frames() {
  const std::lock_guard lock(mutex_);
  return std::exchange(fresh_, {});
}

Analysis::Status Analysis::wait_for(double time, const Progress& progress) const {
  const double length = std::min(time, static_cast<double>(subject.info.frames) / subject.info.fps);
  std::unique_lock lock(mutex_);
  while (!news_.wait_for(lock, std::chrono::milliseconds(50), [&] { return status_.ended || status_.reached >= time; }))
    progress("Analysing", length > 0 ? std::clamp(status_.reached / length, 0.0, 1.0) : 0);
  return status_;
}

void Analysis::wait_briefly_for(double time) {
  {
    const std::lock_guard lock(mutex_);
    shown_time_ = time;
  }
  if (!is_awaited()) return;
  std::unique_lock lock(mutex_);
  news_.wait_for(lock, patience, [&] { return status_.ended || time < status_.reached + same_time; });
}

bool Analysis::is_awaited() const {
  const std::lock_guard lock(mutex_);
  const bool quick =
      status_.frames < frames_to_tell_speed || played(status_.reached) > slowest_awaited_speed * inference_seconds_;
  const double ahead = played(std::max(0.0, status_.reached) - shown_time_);
  const bool near = -most_seconds_behind < ahead && ahead < seconds_in_hand;
  return !saved_ && !status_.ended && subject.info.kind == SourceKind::video && quick && near;
}

}  // namespace posescope
