#include "offline/analysis.h"

#include "base/scope_exit.h"
#include "inference/pipeline.h"
#include "media/fingerprint.h"

namespace posescope {
namespace {

/// A wait looks at its cancel token or reports its progress this often.
constexpr std::chrono::milliseconds tick(50);

}  // namespace

Analysis::Analysis(Subject subject, std::shared_ptr<const ResultFile> saved)
    : subject(std::move(subject)), smoothed_(saved), unsmoothed_(std::move(saved)) {}

void Analysis::work(const std::shared_ptr<Engine>& engine, int64_t most_frames, const CancelToken& cancel,
                    const std::function<void()>& after_frame) {
  std::string fault;
  try {
    if (is_saved()) {
      for (const int64_t number : smoothed_->frames()) {
        cancel.throw_if_cancelled();
        const Result result = smoothed_->results(number).at(0);
        add({result.frame.index, result.frame.time, samples_of(result)});
      }
    } else {
      wait_while_resting(cancel);
      infer(engine, cancel, [&](int64_t done) {
        wait_while_resting(cancel);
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
  const auto unsmoothed_file = std::make_shared<ResultFile>(pipeline.header(subject.info));
  const auto smoothed_file = std::make_shared<ResultFile>(unsmoothed_file->header);
  {
    const std::lock_guard lock(mutex_);
    unsmoothed_ = unsmoothed_file;
    smoothed_ = smoothed_file;
  }
  OneEuroFilter filter;
  const auto process = [&](const Frame& frame) {
    Result unsmoothed = pipeline.process(frame, subject.info.kind, cancel).at(0), smoothed = unsmoothed;
    if (is_video) filter.apply(smoothed.people, frame.time, frame.size());
    round_as_saved(unsmoothed);
    round_as_saved(smoothed);
    unsmoothed_file->put(unsmoothed);
    smoothed_file->put(smoothed);
    add({frame.index, smoothed.frame.time, samples_of(smoothed), samples_of(unsmoothed)});
    return std::vector<Result>();
  };
  process_all(*source, {}, process, {}, after_frame, warn);
}

void Analysis::set_resting(bool on) {
  const std::lock_guard lock(mutex_);
  resting_ = on;
}

void Analysis::wait_while_resting(const CancelToken& cancel) {
  std::unique_lock lock(mutex_);
  while (resting_ && waiting_ == 0 && !cancel.cancelled()) news_.wait_for(lock, tick);
  cancel.throw_if_cancelled();
}

void Analysis::add(AnalysedFrame frame) {
  const std::lock_guard lock(mutex_);
  ++status_.frames;
  status_.reached = frame.time;
  for (const Sample& sample : frame.people) status_.highest_id = std::max(status_.highest_id, sample.id);
  fresh_.push_back(std::move(frame));
  news_.notify_all();
}

std::shared_ptr<const ResultFile> Analysis::poses(bool smooth) const {
  const std::lock_guard lock(mutex_);
  return smooth ? smoothed_ : unsmoothed_;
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
  ++waiting_;
  const ScopeExit done([&] { --waiting_; });
  std::unique_lock lock(mutex_);
  while (!news_.wait_for(lock, tick, [&] { return status_.ended || status_.reached >= time; }))
    progress("Analysing", length > 0 ? std::clamp(status_.reached / length, 0.0, 1.0) : 0);
  return status_;
}

}  // namespace posescope
