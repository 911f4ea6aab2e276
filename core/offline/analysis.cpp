#include "offline/analysis.h"

#include "base/scope_exit.h"
#include "hindsight/clip_tracker.h"
#include "hindsight/finished_copy.h"
#include "hindsight/preview.h"
#include "media/fingerprint.h"

namespace posescope {
namespace {

/// A wait looks at its cancel token or reports its progress this often.
constexpr std::chrono::milliseconds tick(50);

Progress until_cancelled(const CancelToken& cancel) {
  return [cancel](const std::string&, double) { cancel.throw_if_cancelled(); };
}

/// The later passes take about a quarter as long as the forward one where people come and go, and else much less.
constexpr double forward_share = 0.85;

}  // namespace

Analysis::Analysis(Subject subject, std::shared_ptr<const ResultFile> saved)
    : subject(std::move(subject)), passes_{{Pass::forward, {saved, saved}}, {Pass::settled, {}}} {}

void Analysis::work(const std::shared_ptr<Engine>& engine, int64_t most_frames, const CancelToken& cancel,
                    const Progress& progress) {
  std::string fault;
  try {
    if (is_saved()) {
      const std::shared_ptr<const ResultFile> saved = poses(true, Pass::forward);
      const std::vector<int64_t> numbers = saved->frames();
      for (double done = 0; const int64_t number : numbers) {
        cancel.throw_if_cancelled();
        const Result result = saved->results(number).at(0);
        add({result.frame.index, result.frame.time, samples_of(result)});
        const std::lock_guard lock(mutex_);
        status_.done = ++done / static_cast<double>(numbers.size());
      }
    } else {
      infer({engine, most_frames, cancel, progress});
    }
  } catch (const std::exception& error) {
    fault = error.what();
  }
  const std::lock_guard lock(mutex_);
  status_.fault = fault;
  status_.ended = true;
  if (passes_.at(Pass::settled).smoothed) status_.pass = Pass::settled;
  news_.notify_all();
}

void Analysis::infer(const Work& work) {
  advance(work, 0);
  const std::unique_ptr<Source> source = open_source(subject.source, std::bind_front(&Analysis::warn, this));
  require_same_source(subject.info, source->info);
  std::vector<LaneSpec> lanes{subject.lane};
  std::ranges::copy(subject.further_lanes, std::back_inserter(lanes));
  if (subject.info.kind == SourceKind::video) return track_clip(work, *source, lanes);

  Pipeline pipeline(work.engine, lanes, subject.options, until_cancelled(work.cancel));
  go_forward(work, *source, pipeline.header(subject.info),
             [&](const Frame& frame) { return pipeline.process(frame, subject.info.kind, work.cancel); });
}

void Analysis::track_clip(const Work& work, Source& source, const std::vector<LaneSpec>& lanes) {
  ClipTracker tracker(work.engine, lanes, subject.options, AngleKind::space, subject.info,
                      until_cancelled(work.cancel));
  Preview preview(subject.options.tracking.max_people);
  const auto process = [&](const Frame& frame) {
    std::vector<Result> results = tracker.add(frame, work.cancel);
    preview.apply(results[0]);
    return results;
  };
  const auto finish = [&](Ending ending) { settle(work, tracker, ending); };
  go_forward(work, source, tracker.header(), process, at_the_end(finish));
}

void Analysis::go_forward(const Work& work, Source& source, const Header& header, const FrameProcessor& process,
                          const Writers& writers) {
  const auto smoothed_file = std::make_shared<ResultFile>(header);
  // A picture is steadied by further looks, which only the lane can take. A video's filter needs just the poses.
  const bool is_video = subject.info.kind == SourceKind::video;
  const auto unsmoothed_file = is_video ? std::make_shared<ResultFile>(header) : smoothed_file;
  {
    const std::lock_guard lock(mutex_);
    passes_.at(Pass::forward) = {smoothed_file, unsmoothed_file};
  }
  OneEuroFilter filter;
  const auto keep = [&](const Frame& frame) {
    std::vector<Result> unsmoothed = process(frame), smoothed = unsmoothed;
    if (is_video) filter.apply(smoothed[0].people, frame.time, frame.size());
    for (size_t lane = 0; lane < smoothed.size(); ++lane) {
      round_as_saved(unsmoothed[lane]);
      round_as_saved(smoothed[lane]);
      if (is_video) unsmoothed_file->put(unsmoothed[lane]);
      smoothed_file->put(smoothed[lane]);
    }
    add({frame.index, smoothed[0].frame.time, samples_of(smoothed[0]), samples_of(unsmoothed[0])});
    return std::vector<Result>();
  };
  const auto after_frame = [&](int64_t done) {
    const int64_t total = std::max(done, std::min(subject.info.frames, work.most_frames));
    advance(work, (is_video ? forward_share : 1) * static_cast<double>(done) / static_cast<double>(total));
    return done < work.most_frames ? Next::go_on : Next::enough;
  };
  process_all(source, {}, keep, writers, after_frame, std::bind_front(&Analysis::warn, this));
}

void Analysis::settle(const Work& work, ClipTracker& tracker, Ending ending) {
  const auto progress = [&](const std::string&, double fraction) {
    advance(work, std::lerp(forward_share, 1, fraction));
  };
  ClipTracker::Finishing job{subject.source, progress, std::bind_front(&Analysis::warn, this), {}, work.cancel};
  if (ending == Ending::partial) job.hurry.cancel();
  const std::shared_ptr<const ResultFile> tracked = tracker.finish(job);
  const std::shared_ptr<const ResultFile> unsmoothed = finished_copy(*tracked, false, until_cancelled(work.cancel));
  Poses settled{finished_copy(*tracked, true, until_cancelled(work.cancel)), unsmoothed};
  for (const int64_t number : unsmoothed->frames()) {
    work.cancel.throw_if_cancelled();
    const Result result = settled.smoothed->results(number).at(0);
    settled.fresh.push_back(
        {number, result.frame.time, samples_of(result), samples_of(unsmoothed->results(number)[0])});
  }
  const std::lock_guard lock(mutex_);
  passes_.at(Pass::settled) = std::move(settled);
}

void Analysis::set_resting(bool on) {
  const std::lock_guard lock(mutex_);
  resting_ = on;
}

/// Notes how far the work is, and waits while it rests.
void Analysis::advance(const Work& work, double done) {
  {
    std::unique_lock lock(mutex_);
    status_.done = done;
    while (resting_ && waiting_ == 0 && !work.cancel.cancelled()) news_.wait_for(lock, tick);
  }
  work.cancel.throw_if_cancelled();
  work.progress("Analysing", done);
}

void Analysis::warn(const std::string& warning) {
  const std::lock_guard lock(mutex_);
  status_.warnings.push_back(warning);
}

void Analysis::add(AnalysedFrame frame) {
  const std::lock_guard lock(mutex_);
  ++status_.frames;
  status_.reached = frame.time;
  passes_.at(Pass::forward).fresh.push_back(std::move(frame));
}

std::shared_ptr<const ResultFile> Analysis::poses(bool smooth, Pass pass) const {
  const std::lock_guard lock(mutex_);
  return smooth ? passes_.at(pass).smoothed : passes_.at(pass).unsmoothed;
}

Analysis::Status Analysis::status() const {
  const std::lock_guard lock(mutex_);
  return status_;
}

std::vector<AnalysedFrame> Analysis::take_frames(Pass pass) {
  const std::lock_guard lock(mutex_);
  return std::exchange(passes_.at(pass).fresh, {});
}

Analysis::Status Analysis::wait(const Progress& progress) const {
  ++waiting_;
  const ScopeExit done([&] { --waiting_; });
  std::unique_lock lock(mutex_);
  while (!news_.wait_for(lock, tick, [&] { return status_.ended; })) progress("Analysing", status_.done);
  return status_;
}

}  // namespace posescope
