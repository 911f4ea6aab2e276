#include <QGuiApplication>
#include <thread>

#include "base/error.h"
#include "base/scope_exit.h"
#include "base/text.h"
#include "console.h"
#include "hindsight/clip_tracker.h"
#include "hindsight/finished_copy.h"
#include "inference/face_finder.h"
#include "inference/pipeline.h"
#include "live/playhead.h"
#include "media/fingerprint.h"
#include "offline/conversion.h"
#include "offline/find_source.h"
#include "offline/result_overlay.h"
#include "qt_arguments.h"
#include "run/outlets.h"

namespace posescope::app {
namespace {

std::string status_line(int64_t done, int64_t total, double seconds) {
  const double rate = static_cast<double>(done) / seconds;
  if (total < done) return fmt::format("frame {}, {:.1f} frames/s", done, rate);
  const int64_t left = std::llround(static_cast<double>(total - done) / rate);
  return fmt::format("frame {} of {}, {:.1f} frames/s, {}:{:02} left", done, total, rate, left / 60, left % 60);
}

std::string lanes_line(const Header& header) {
  std::vector<std::string> lanes;
  for (const LaneInfo& lane : header.lanes) {
    lanes.push_back(lane.model + " on " + lane.backend);
    if (!lane.detector.empty() && lane.detector != lane.model) lanes.back() += ", with the detector " + lane.detector;
  }
  return "Running " + join(lanes, "; ");
}

void show_later_passes(const std::string& activity, double fraction) {
  show_status(fmt::format("pass 2 of 3: {}, {:.0f}%", lower_case(activity), 100 * fraction));
}

using AfterFrame = std::function<Next(int64_t done, int64_t total)>;

/// Shows how far the writing of finished results is. An earlier interrupt doesn't stop it: `last` marks the files then.
AfterFrame writing(Next last, const std::string& pass = "") {
  return [=, was_interrupted = interrupted()](int64_t done, int64_t total) {
    show_status(fmt::format("{}writing frame {} of {}", pass, done, total));
    if (done == total) return last;
    return interrupted() && !was_interrupted ? Next::interrupt : Next::go_on;
  };
}

/// Drawing text takes a QGuiApplication, though no display. It starts only if a picture is written.
void start_qt_for_pictures(std::vector<Format>& formats, std::unique_ptr<QGuiApplication>& qt) {
  for (Format& format : std::span(formats).subspan(data_formats().size())) {
    format.open = [&qt, open = format.open](const fs::path& path, const Header& header) {
      static QtArguments arguments(true);
      if (!qt) qt = std::make_unique<QGuiApplication>(arguments.count, arguments.words());
      return open(path, header);
    };
  }
}

/// Holds each frame back until its time has come.
class Paced final : public Writer {
 public:
  explicit Paced(std::unique_ptr<Writer> writer) : writer_(std::move(writer)) {}

  void write(const Result& result) override {
    if (result.lane == 0)
      std::this_thread::sleep_for(std::chrono::duration<double>(pacer_.delay(result.frame.time, steady_seconds())));
    writer_->write(result);
  }
  std::string finish(Ending ending) override { return writer_->finish(ending); }

 private:
  std::unique_ptr<Writer> writer_;
  Pacer pacer_;
};

/// Paces the formats that hold numbers. Pictures and videos are left alone, since nobody watches them being written,
/// and so is a source that goes by the clock itself.
void pace_numbers(std::vector<Format>& formats) {
  for (Format& format : std::span(formats).first(data_formats().size())) {
    format.open = [open = format.open](const fs::path& path, const Header& header) -> std::unique_ptr<Writer> {
      if (header.source.real_time) return open(path, header);
      return std::make_unique<Paced>(open(path, header));
    };
  }
}

class Run {
 public:
  explicit Run(const RunOptions& options)
      : options_(options),
        lanes_(options.lanes()),
        formats_(all_formats(options.overlay)),
        engine_(std::make_shared<Engine>(options.engine)) {
    start_qt_for_pictures(formats_, qt_);
    if (options.overlay.privacy == Privacy::faces) find_faces_before_drawing(formats_);
    if (options.real_time) pace_numbers(formats_);
  }

  const std::vector<Format>& formats() const { return formats_; }

  int convert_saved(const Task& task) const {
    const fs::path& results = task.source.path;
    Conversion job{ResultFile::open(results, warn, task.source.capture_rate),
                   results,
                   {},
                   options_.excerpt,
                   task.outputs,
                   formats_};
    job.may_be_followed = true;
    require_times(job.result_file->header.source);
    require_trail_joint(job.result_file->header);
    job.source = options_.video.empty() ? find_source(*job.result_file, results) : SourceSpec(options_.video);
    for (const LaneInfo& lane : job.result_file->header.lanes) {
      if (!lane.warning.empty()) warn(lane.warning);
    }
    job.source_is_named = !options_.video.empty();
    for (const Output& output : task.outputs) {
      const Format& format = format_of(output, formats_);
      if (format.draws && !job.source)
        warn(fmt::format("{} was not found for {}, so {} has a plain background; --video names the source",
                         job.result_file->header.source.name, task.source.text, output.path));
      if (format.one_lane && job.result_file->header.lanes.size() > 1) say(output.path + " takes the first lane");
    }
    catch_interrupts();
    if (job.excerpt.person && motion_of(*job.result_file, job.excerpt, show_progress).empty())
      fail("{}: nobody has id {}", task.source.text, *job.excerpt.person);
    const int64_t done = write(job);
    say(fmt::format("{} {} frame{}", interrupted() ? "Interrupted after" : "Converted", done, done == 1 ? "" : "s"));
    return interrupted() ? stopped : success;
  }

  int process_source(const Task& task) const {
    require_a_file(task, task.source.is_camera_or_stream());
    std::unique_ptr<Source> source = open_source(task.source, warn, {}, interrupt_token());
    const SourceInfo info = source->info;
    const bool keeps_time = options_.real_time || std::ranges::count(task.outputs, "osc", &Output::format) > 0;
    if (info.real_time && keeps_time) source = newest_frames(std::move(source));
    require_a_file(task, info.kind == SourceKind::live);
    require_times(info);
    check_outputs(task.outputs, formats_, info, lanes_.size());
    catch_interrupts();
    const ScopeExit tell_of_damage([&] {
      if (source->info.damaged > 0) warn(fmt::format("{}: {}", info.name, describe_damage(source->info)));
    });
    const bool wants_hindsight = options_.zero_lag || !(options_.causal || keeps_time);
    const bool fits_bodies = info.kind == SourceKind::video && wants_hindsight && !options_.excerpt.picture_angles;
    for (const Output& output : task.outputs) {
      if (!fits_bodies && format_of(output, formats_).name == "bvh")
        fail("{}: a body in space needs a video file, and neither --causal nor --picture-angles", output.path);
    }
    PoseOptions pose_options = options_.pose_options();
    pose_options.looks_ahead = info.kind != SourceKind::live && !keeps_time && !is_short(info);
    if (info.kind == SourceKind::video && wants_hindsight) return track_with_hindsight(task, *source, pose_options);
    return track_causally(task, *source, pose_options);
  }

 private:
  int track_causally(const Task& task, Source& source, const PoseOptions& pose_options) const {
    Pipeline pipeline(engine_, lanes_, pose_options, show_progress);
    const Header header = pipeline.header(source.info);
    check_lanes(pipeline, header);
    const Outlets outlets(options_, formats_, task, pipeline, header, true);
    tell_of_lanes(pipeline, header);
    const auto result_file = outlets.later.empty() ? nullptr : std::make_shared<ResultFile>(header);

    const double start = steady_seconds();
    const auto process = [&](const Frame& frame) {
      std::vector<Result> results = pipeline.process_once(frame, header.source.kind);
      // The file keeps everybody, since privacy needs those who are left out.
      for (Result& result : results) {
        round_as_saved(result);
        if (result_file) result_file->put(result);
      }
      return options_.excerpt.of(std::move(results));
    };
    const Reading reading = read(source, pipeline, process, outlets.writers, "");
    if (result_file) convert(later_job(task, result_file, outlets.later), writing(reading.last), ignore_warning, say);
    return conclude(header.source, reading.frames, steady_seconds() - start, *outlets.sightings);
  }

  /// What was read before an interrupt or a break in the source is still written, as partial, with no further
  /// inference.
  int track_with_hindsight(const Task& task, Source& source, const PoseOptions& pose_options) const {
    const AngleKind angles = options_.excerpt.picture_angles ? AngleKind::picture : AngleKind::space;
    ClipTracker tracker(engine_, lanes_, pose_options, angles, source.info, show_progress);
    const Header& header = tracker.header();
    check_lanes(tracker.pipeline, header);
    const Outlets outlets(options_, formats_, task, tracker.pipeline, header, false);
    tell_of_lanes(tracker.pipeline, header);

    const double start = steady_seconds();
    const auto process = [&](const Frame& frame) {
      tracker.add(frame);
      return std::vector<Result>();
    };
    const auto finish = [&](Ending ending) {
      CancelToken hurry = ending == Ending::whole ? interrupt_token() : CancelToken();
      if (ending == Ending::partial) hurry.cancel();
      const std::shared_ptr<ResultFile> results =
          finished_copy(*tracker.finish({task.source, show_later_passes, warn, hurry}), options_.pose_options().smooth,
                        show_later_passes);
      const AfterFrame after_frame = writing(hurry.cancelled() ? Next::interrupt : Next::enough, "pass 3 of 3: ");
      write_finished(task, outlets, results, tracker.pipeline, after_frame);
    };
    const Reading reading = read(source, tracker.pipeline, process, at_the_end(finish), "pass 1 of 3: ");
    return conclude(header.source, reading.frames, steady_seconds() - start, *outlets.sightings);
  }

  /// Numbers come first, so that they never depend on what has become of the source. Its first reading has given its
  /// warnings.
  void write_finished(const Task& task, const Outlets& outlets, const std::shared_ptr<ResultFile>& finished,
                      Pipeline& pipeline, const AfterFrame& after_frame) const {
    const auto with_heatmaps = [&](const std::vector<Result>& saved) { return pipeline.complete(saved, saved); };
    const auto process = [&](const Frame& frame) {
      std::vector<Result> results = finished->results(frame.index);
      for (Result& result : results) result.frame = frame;
      if (options_.overlay.heatmap && !frame.image.empty()) results = with_heatmaps(results);
      return options_.excerpt.of(std::move(results));
    };
    const auto go_on = [&, total = std::ssize(finished->frames())](int64_t done) { return after_frame(done, total); };
    process_all(*frames_without_pictures(*finished), {}, process, outlets.numbers(), go_on, say);
    Conversion later = later_job(task, finished, outlets.later);
    if (options_.overlay.heatmap) later.infer_again = with_heatmaps;
    if (!later.outputs.empty()) convert(later, after_frame, ignore_warning, say);
    if (outlets.pictures().empty()) return;
    const std::unique_ptr<Source> source = open_source(task.source, ignore_warning);
    require_same_source(finished->header.source, source->info);
    process_all(*source, options_.excerpt.period, process, outlets.pictures(), go_on, say);
  }

  bool looks_ahead(const Output& output) const { return format_of(output, formats_).looks_ahead; }

  void require_a_file(const Task& task, bool live) const {
    const auto output = std::ranges::find_if(task.outputs, std::bind_front(&Run::looks_ahead, this));
    if (live && (options_.zero_lag || output != task.outputs.end()))
      fail("{} needs a file, since it looks ahead; record the source first",
           output != task.outputs.end() ? output->path : "--zero-lag");
  }

  void check_lanes(const Pipeline& pipeline, const Header& header) const {
    for (const LaneState& state : pipeline.lanes()) state.lane->model->require_joints();
    require_trail_joint(header);
  }

  void tell_of_lanes(const Pipeline& pipeline, const Header& header) const {
    say(lanes_line(header));
    if (header.source.slow_motion != SlowMotion()) say("Times are " + describe_slow_motion(header.source));
    tell_of_assumptions(pipeline.lanes(), options_.pose_options().parts);
  }

  struct Reading {
    int64_t frames = 0;
    Next last = Next::enough;
  };

  Reading read(Source& source, Pipeline& pipeline, const FrameProcessor& process, const Writers& writers,
               const std::string& pass) const {
    Reading reading;
    const double start = steady_seconds();
    const auto go_on = [&, total = frames_to_do(source.info), real_time = source.info.real_time](int64_t done) {
      show_status(pass + status_line(done, total, steady_seconds() - start));
      // Ctrl-C is the usual end of a camera's run, but it leaves a file's run unfinished.
      if (interrupted() && !real_time) reading.last = Next::interrupt;
      return done == options_.frames || interrupted() ? reading.last : Next::go_on;
    };
    const auto look_ahead = [&](std::span<const Frame> coming) { pipeline.look_ahead(coming, source.info.kind); };
    const Lookahead lookahead{pipeline.frames_at_once(), look_ahead};
    reading.frames = process_all(source, options_.excerpt.period, process, writers, go_on, say, lookahead);
    return reading;
  }

  Conversion later_job(const Task& task, std::shared_ptr<const ResultFile> results, std::vector<Output> outputs) const {
    Excerpt whole_period = options_.excerpt;
    whole_period.period = {};
    return {std::move(results), {}, task.source, whole_period, std::move(outputs), formats_, true};
  }

  int conclude(const SourceInfo& source, int64_t frames, double seconds, const Sightings& sightings) const {
    say(fmt::format("{}{} frame{} in {:.2f} s, {:.1f} frames/s", interrupted() ? "Interrupted after " : "", frames,
                    frames == 1 ? "" : "s", seconds, static_cast<double>(frames) / seconds));
    if (options_.excerpt.person && sightings.saw_nobody())
      warn(fmt::format("nobody has id {}", *options_.excerpt.person));
    else
      std::ranges::for_each(sightings.lines(), say);
    return interrupted() && !source.real_time ? stopped : success;
  }

  void require_times(const SourceInfo& source) const {
    if (source.kind == SourceKind::pictures && options_.excerpt.period != Period())
      fail("{}: pictures have no times, so --start and --end don't apply", source.name);
  }

  void require_trail_joint(const Header& header) const {
    const Skeleton& skeleton = *header.lanes[0].skeleton;
    if (const std::string& joint = options_.overlay.trail; !joint.empty() && skeleton.find(joint) < 0)
      fail("there is no joint '{}' to trail; choose from {}", joint, join(skeleton.joints, ", "));
  }

  /// Returns how many frames the run will take, or 0 if that isn't known.
  int64_t frames_to_do(const SourceInfo& source) const {
    const Period period = options_.excerpt.period;
    const double until = std::fmin(static_cast<double>(source.frames), period.end * source.fps);
    const int64_t all = std::max<int64_t>(0, std::llround(until - period.start * source.fps));
    return options_.frames > 0 && (all == 0 || options_.frames < all) ? options_.frames : all;
  }

  /// So few frames gain less by running side by side than it costs to prepare for that.
  bool is_short(const SourceInfo& source) const {
    const int64_t frames = frames_to_do(source);
    return frames > 0 && frames < 16;
  }

  int64_t write(const Conversion& job) const {
    const auto after_frame = [&](int64_t done, int64_t total) {
      show_status(fmt::format("writing frame {} of {}", done, total));
      if (interrupted()) return Next::interrupt;
      return done == options_.frames ? Next::enough : Next::go_on;
    };
    return convert(job, after_frame, warn, say);
  }

  const RunOptions& options_;
  const std::vector<LaneSpec> lanes_;
  std::unique_ptr<QGuiApplication> qt_;
  std::vector<Format> formats_;
  std::shared_ptr<Engine> engine_;  // The sources share one engine, so that a model is loaded once.
};

}  // namespace

int run(RunOptions options) {
  if (options.privacy)
    options.overlay.privacy = *options.privacy;
  else if (draws_frames(options))
    options.overlay.privacy = privacy_as_stored();
  const Run run(options);
  const std::vector<Task> tasks = plan_run(options, run.formats());
  const auto perform = [&](const Task& task) {
    if (!task.fault.empty()) throw Error(task.fault);
    return task.source.kind == SourceSpec::Kind::results ? run.convert_saved(task) : run.process_source(task);
  };
  if (tasks.size() == 1) return perform(tasks[0]);

  size_t done = 0;
  for (size_t number = 0; const Task& task : tasks) {
    say(fmt::format("{} ({} of {})", task.source.shown_name(), ++number, tasks.size()));
    try {
      done += perform(task) == success ? 1 : 0;
    } catch (const std::exception& error) {
      say(std::string("posescope: ") + error.what());
    }
    if (interrupted()) break;
  }
  if (done < tasks.size()) fail("only {} of {} sources were done", done, tasks.size());
  return success;
}

}  // namespace posescope::app
