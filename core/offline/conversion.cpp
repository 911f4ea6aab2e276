#include "offline/conversion.h"

#include "base/error.h"
#include "base/series.h"
#include "media/fingerprint.h"
#include "offline/result_overlay.h"
#include "results/privacy.h"

namespace posescope {
namespace {

/// Gives the frames that a result file has, with no pictures or with plain ones.
class SavedFrames final : public Source {
 public:
  SavedFrames(const ResultFile& result_file, std::vector<int64_t> numbers, bool plain_pictures)
      : result_file_(result_file), numbers_(std::move(numbers)), plain_pictures_(plain_pictures) {
    info = result_file.header.source;
  }

  std::optional<Frame> read() override {
    if (next_ == numbers_.size()) return std::nullopt;
    results = result_file_.results(numbers_[next_++]);
    Frame frame = results.at(0).frame;
    if (plain_pictures_ && frame.size().empty()) fail("the results don't give the size of their frames");
    if (plain_pictures_) frame.image = plain_picture(frame.size());
    return frame;
  }
  bool gains_by_reading_ahead() const override { return false; }

  std::vector<Result> results;  // These are of the frame that was read last.

 private:
  const ResultFile& result_file_;
  std::vector<int64_t> numbers_;
  bool plain_pictures_;
  size_t next_ = 0;
};

/// Lanes that infer start this many seconds early, so that their filters have settled by the first frame.
constexpr double settling_seconds = 1;

/// Outputs that need the same frames and lanes are written in one pass.
struct Pass {
  bool draws;
  size_t lanes;

  bool operator<(const Pass& other) const { return std::pair(draws, lanes) < std::pair(other.draws, other.lanes); }
};

double time_of(const ResultFile& result_file, int64_t frame) {
  const std::optional<double> time = result_file.time_of(frame);
  return time ? *time : result_file.results(frame).at(0).frame.time;
}

std::vector<int64_t> frames_within(const ResultFile& result_file, Period period) {
  std::vector<int64_t> frames = result_file.frames();
  if (period == Period()) return frames;
  std::erase_if(frames, [&](int64_t frame) {
    const double time = time_of(result_file, frame);
    return !period.begun(time) || period.over(time);
  });
  return frames;
}

/// Returns the header with every file that must not be written over. Some formats also tell pictures apart by these
/// files.
Header header_for(const Conversion& job, const std::vector<int64_t>& frames) {
  Header header = job.result_file->header;
  header.may_be_followed = job.may_be_followed;
  header.unfinished |= job.unfinished;
  if (job.opened_source) header.source.fingerprint = job.opened_source->fingerprint;
  if (!job.inferred_lanes.empty()) header.lanes = job.inferred_lanes;
  header.range = job.range.value_or(job.excerpt.period == Period() ? header.range : FrameRange());
  if (job.only_lane) header.lanes = {LaneInfo(header.lanes.at(*job.only_lane))};
  header = job.excerpt.of(std::move(header));
  std::vector<fs::path>& files = header.source.files;
  const SourceSpec source = job.source.value_or(SourceSpec());
  if (job.source) header.source.path = source.lasting_path();
  if (source.series) files = source.series->files();
  files.insert(files.end(), {job.own_path, source.path});
  for (const int64_t frame : frames) {
    if (header.source.kind != SourceKind::pictures) break;
    files.push_back(source.path / fs::path(job.result_file->results(frame)[0].frame.file).filename());
  }
  return header;
}

/// Writes the outputs of one pass, and returns the count of frames.
int64_t write_pass(const Conversion& job, Header header, const std::vector<int64_t>& frames, Pass pass,
                   const std::vector<Output>& outputs, const std::function<Next(int64_t)>& after_frame,
                   const Warn& warn, const Warn& tell) {
  const ResultFile& result_file = *job.result_file;
  const bool infers = job.infer_again && (pass.draws || !job.inferred_lanes.empty());
  const bool over_source = job.source && (pass.draws || infers);
  header.lanes.resize(pass.lanes);
  const std::unique_ptr<Source> source = over_source ? open_source(job.source->timed_as(header.source), warn) : nullptr;
  SavedFrames saved(result_file, frames, pass.draws);
  std::optional<ResultOverlay> result_overlay;
  Period period;
  if (over_source) {
    require_same_source(job.opened_source.value_or(header.source), source->info, job.source_is_named);
    result_overlay.emplace(job.result_file, source->info, warn);
    if (header.measuring.scale) header.measuring.scale = header.measuring.scale->resized(result_overlay->scale());
    header.source = source->info;
    // Matroska rounds its stamps to milliseconds. The frames' numbers decide below.
    constexpr double margin = 2e-3;
    if (result_overlay->goes_by_time())
      period = {std::max(0.0, time_of(result_file, frames[0]) - margin), time_of(result_file, frames.back()) + margin};
    if (!job.inferred_lanes.empty()) period.start = std::max(0.0, period.start - settling_seconds);
  }

  int64_t written = 0;
  bool is_done = false;
  const auto process = [&](const Frame& frame) {
    std::vector<Result> results = result_overlay ? result_overlay->results(frame) : std::move(saved.results);
    for (Result& result : results) {
      if (!result_overlay) result.frame = frame;
    }
    if (infers) results = job.infer_again(results);
    if (result_overlay && header.source.kind == SourceKind::video) {
      const int64_t number = results[0].frame.index;
      is_done = number >= frames.back();
      if (number < frames[0] || number > frames.back()) return std::vector<Result>();
    }
    results.resize(job.only_lane.value_or(0) + pass.lanes);
    results = job.excerpt.of(std::move(results));
    if (results.empty()) return results;
    results.erase(results.begin(), results.end() - static_cast<std::ptrdiff_t>(pass.lanes));
    results[0].lane = 0;
    ++written;
    return results;
  };
  const auto go_on = [&](int64_t) {
    const Next next = after_frame(written);
    return next == Next::go_on && is_done ? Next::enough : next;
  };
  process_all(over_source ? *source : saved, period, process, open_writers(outputs, job.formats, header), go_on, tell);
  return written;
}

}  // namespace

std::unique_ptr<Source> frames_without_pictures(const ResultFile& result_file) {
  return std::make_unique<SavedFrames>(result_file, result_file.frames(), false);
}

Motion motion_of(const ResultFile& result_file, const Excerpt& excerpt, const Progress& progress) {
  Motion motion;
  const std::vector<int64_t> frames = frames_within(result_file, excerpt.period);
  for (double done = 0; const int64_t frame : frames) {
    progress("Reading", done++ / static_cast<double>(frames.size()));
    for (const Sample& sample : samples_of(excerpt.of(result_file.results(frame)).at(0)))
      motion[sample.id].push_back(sample);
  }
  return motion;
}

void add_motion(Header& header, const ResultFile& result_file, const Excerpt& excerpt, const Progress& progress,
                const Warn& warn) {
  // A height is measured on the whole clip, and a speed at the period's edge needs the frames beyond it.
  constexpr double margin = 1;
  std::optional<Scale>& scale = header.measuring.scale;
  const bool measures = scale && scale->pixels == 0;
  const Period wide = measures ? Period() : Period{excerpt.period.start - margin, excerpt.period.end + margin};
  Excerpt everybody = excerpt;
  everybody.period = wide;
  everybody.person.reset();
  Motion motion = motion_of(result_file, everybody, progress);
  try {
    if (measures)
      scale = with_context(header.source.name, [&] { return measured(*scale, motion, header.source.size); });
  } catch (const Error& error) {
    if (std::ranges::count(excerpt.corrections, Correction::Kind::scale, &Correction::kind) > 0) throw;
    warn(error.what());
    scale.reset();
  }
  std::erase_if(motion, [&](const auto& track) { return excerpt.person && track.first != excerpt.person; });
  header.motion = std::make_shared<Motion>(std::move(motion));
  header.period = excerpt.period;
}

int64_t convert(const Conversion& job, const std::function<Next(int64_t, int64_t)>& after_frame, const Warn& warn,
                const Warn& tell) {
  const ResultFile& result_file = *job.result_file;
  const std::vector<int64_t> frames = frames_within(result_file, job.excerpt.period);
  if (frames.empty()) fail("the results have no frames{}", job.excerpt.period == Period() ? "" : " in that period");
  Header header = header_for(job, frames);
  check_outputs(job.outputs, job.formats, header.source, 1);

  // Numbers come from the file alone, so that they never depend on what has become of its source.
  std::map<Pass, std::vector<Output>> passes;
  bool needs_motion = header.measuring.scale && header.measuring.scale->pixels == 0;
  for (const Output& output : job.outputs) {
    const Format& format = format_of(output, job.formats);
    passes[{format.draws, format.one_lane ? 1 : header.lanes.size()}].push_back(output);
    needs_motion |= format.measures_motion();
  }
  if (needs_motion) add_motion(header, result_file, job.excerpt, ignore_progress, warn);
  int64_t written = 0;
  Next next = Next::go_on;
  for (const auto& [pass, outputs] : passes) {
    if (next == Next::interrupt && written < std::ssize(frames)) {
      for (const Output& output : outputs) tell(output.path + " was not written");
      continue;
    }
    const auto report = [&](int64_t done) {
      return next = after_frame(done, std::max<int64_t>(done, std::ssize(frames)));
    };
    written = write_pass(job, header, frames, pass, outputs, report, warn, tell);
  }
  return written;
}

}  // namespace posescope
