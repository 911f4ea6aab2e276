#include "offline/conversion.h"

#include "base/error.h"
#include "base/series.h"
#include "offline/result_overlay.h"
#include "results/privacy.h"

namespace posescope {
namespace {

/// The frames that a recording has, with no pictures or with plain ones.
class SavedFrames final : public Source {
 public:
  SavedFrames(const Recording& recording, std::vector<int64_t> numbers, bool plain_pictures)
      : recording_(recording), numbers_(std::move(numbers)), plain_pictures_(plain_pictures) {
    info = recording.header.source;
  }

  std::optional<Frame> read() override {
    if (next_ == numbers_.size()) return std::nullopt;
    Frame frame = recording_.results(numbers_[next_++]).at(0).frame;
    if (plain_pictures_ && frame.size().empty()) fail("the results don't give the size of their frames");
    if (plain_pictures_) frame.image = plain_picture(frame.size());
    return frame;
  }

 private:
  const Recording& recording_;
  std::vector<int64_t> numbers_;
  bool plain_pictures_;
  size_t next_ = 0;
};

double time_of(const Recording& recording, int64_t frame) {
  const std::optional<double> time = recording.time_of(frame);
  return time ? *time : recording.results(frame).at(0).frame.time;
}

std::vector<int64_t> frames_within(const Recording& recording, Period period) {
  std::vector<int64_t> frames = recording.frames();
  if (period == Period()) return frames;
  std::erase_if(frames, [&](int64_t frame) {
    const double time = time_of(recording, frame);
    return !period.begun(time) || period.over(time);
  });
  return frames;
}

/// With every file that must not be written over. Some formats also tell pictures apart by these.
Header header_for(const Conversion& job, const std::vector<int64_t>& frames) {
  Header header = job.recording->header;
  header.names = job.excerpt.names_from(header.names);
  std::vector<fs::path>& files = header.source.files;
  const std::optional<Series> series = Series::parse(job.source);
  if (series) files = series->files();
  files.insert(files.end(), {job.own_path, job.source});
  for (const int64_t frame : frames) {
    if (header.source.kind != SourceKind::pictures) break;
    files.push_back(job.source / fs::path(job.recording->results(frame)[0].frame.file).filename());
  }
  return header;
}

}  // namespace

Motion motion_of(const Recording& recording, const Excerpt& excerpt, const Progress& progress) {
  Motion motion;
  const std::vector<int64_t> frames = frames_within(recording, excerpt.period);
  for (double done = 0; const int64_t frame : frames) {
    progress("Reading", done++ / static_cast<double>(frames.size()));
    for (const Sample& sample : samples_of(excerpt.of(recording.results(frame)).at(0)))
      motion[sample.id].push_back(sample);
  }
  return motion;
}

int64_t convert(const Conversion& job, const std::function<Next(int64_t, int64_t)>& after_frame, const Warn& warn) {
  const Recording& recording = *job.recording;
  const std::vector<int64_t> frames = frames_within(recording, job.excerpt.period);
  if (frames.empty()) fail("the results have no frames{}", job.excerpt.period == Period() ? "" : " in that period");
  Header header = header_for(job, frames);
  check_outputs(job.outputs, job.formats, header.source, 1);

  // Numbers come from the file alone, so that they never depend on what has become of its source.
  std::map<std::pair<bool, size_t>, std::vector<Output>> passes;
  for (const Output& output : job.outputs) {
    const Format& format = format_of(output, job.formats);
    passes[{format.draws, format.one_lane ? 1 : header.lanes.size()}].push_back(output);
    if (format.looks_ahead && !header.motion)
      header.motion = std::make_shared<Motion>(motion_of(recording, job.excerpt));
  }
  int64_t written = 0;
  Next next = Next::go_on;
  for (const auto& [pass, outputs] : passes) {
    const bool over_source = pass.first && !job.source.empty();
    Header own = header;
    own.lanes.resize(pass.second);
    const std::unique_ptr<Source> source =
        over_source ? open_source(job.source, warn) : std::make_unique<SavedFrames>(recording, frames, pass.first);
    std::optional<Playback> playback;
    Period period;
    if (over_source) {
      playback.emplace(job.recording, source->info, warn);
      own.source = source->info;
      if (own.source.kind == SourceKind::video)
        period = {time_of(recording, frames[0]), time_of(recording, frames.back()) + 2 * same_time};
    }
    const auto process = [&](const Frame& frame) {
      std::vector<Result> results = playback ? playback->results(frame) : recording.results(frame.index);
      results.resize(own.lanes.size());
      for (Result& result : results) {
        if (!playback) result.frame = frame;
      }
      return job.excerpt.of(std::move(results));
    };
    written = process_all(
        *source, period, process, open_writers(outputs, job.formats, own),
        [&](int64_t done) { return next = after_frame(done, std::max<int64_t>(done, std::ssize(frames))); }, warn);
    if (next == Next::interrupt) break;
  }
  return written;
}

}  // namespace posescope
