#include <QGuiApplication>

#include "base/error.h"
#include "base/scope_exit.h"
#include "commands.h"
#include "console.h"
#include "engine/tensor_dump.h"
#include "engine/zero_lag.h"
#include "qt_arguments.h"
#include "results/summary.h"

namespace posescope::app {
namespace {

/// One --format applies to every output; several go with the outputs in order.
std::vector<Output> outputs_of(const RunOptions& options) {
  const auto& formats = options.formats;
  if (options.outputs.empty() && options.dump.empty())
    fail("run needs somewhere to write: give -o FILE, or -o - for standard output");
  if (formats.size() > 1 && formats.size() != options.outputs.size())
    fail("give one --format for all outputs, or one for each");
  std::vector<Output> outputs;
  for (const std::string& path : options.outputs)
    outputs.push_back({path, formats.empty() ? "" : formats[std::min(outputs.size(), formats.size() - 1)]});
  return outputs;
}

void warn_of_idle_flags(const Overlay& overlay, const std::vector<Output>& outputs,
                        const std::vector<Format>& formats) {
  const auto draws = [&](const Output& output) { return format_of(output, formats).draws; };
  const auto is_joint_table = [&](const Output& output) { return format_of(output, formats).name == "csv"; };
  const auto is_angle_table = [&](const Output& output) { return format_of(output, formats).name == "angles"; };
  const bool drawn = std::ranges::any_of(outputs, draws);
  if (overlay.angles && std::ranges::none_of(outputs, is_angle_table) &&
      (!drawn || std::ranges::any_of(outputs, is_joint_table)))
    warn("--angles only draws on videos and pictures; for a table of angles, use --format angles");
  if (!drawn && (overlay.boxes || overlay.heatmap))
    warn("--boxes and --heatmap only draw on videos and pictures, and none is written");
}

std::string status_line(int64_t done, int64_t total, double seconds) {
  const double rate = static_cast<double>(done) / seconds;
  if (total < done) return fmt::format("frame {}, {:.1f} frames/s", done, rate);
  const int64_t left = std::llround(static_cast<double>(total - done) / rate);
  return fmt::format("frame {} of {}, {:.1f} frames/s, {}:{:02} left", done, total, rate, left / 60, left % 60);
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

template <class Kind, class... Arguments>
Kind& add_writer(Writers& writers, Arguments... arguments) {
  return static_cast<Kind&>(*writers.emplace_back(std::make_unique<Kind>(arguments...)));
}

/// Reads the file again, since a whole video's pictures would not fit in memory.
void write_kept(const RunOptions& options, ZeroLag& kept, int64_t frames, Next last, Pipeline& pipeline,
                const Writers& writers) {
  const auto again = [&](const Frame& frame) {
    std::vector<Result> results = kept.take(frame);
    for (Result& result : results) {
      if (options.overlay.heatmap) pipeline.restore_heatmaps(result);
    }
    return results;
  };
  const auto warned_already = [](const std::string&) {};
  process_all(
      *open_source(options.source, warned_already), again, writers,
      [&](int64_t done) {
        show_status(fmt::format("writing frame {} of {}", done, frames));
        return done != frames ? Next::go_on : last;
      },
      say);
}

}  // namespace

int run(const RunOptions& options) {
  const std::vector<Output> outputs = outputs_of(options);
  PoseOptions pose = options.pose_options();
  if (options.zero_lag && !pose.smooth) fail("--zero-lag is a way of smoothing, so it can't go with --no-smooth");
  const auto require_a_file = [&](bool live) {
    if (options.zero_lag && live) fail("--zero-lag needs a file, since it looks ahead; record the source first");
  };
  require_a_file(is_live(options.source));
  std::unique_ptr<QGuiApplication> qt;
  std::vector<Format> formats = all_formats(options.overlay);
  start_qt_for_pictures(formats, qt);

  const std::unique_ptr<Source> source = open_source(options.source, warn, {}, interrupt_token());
  const SourceInfo info = source->info;
  require_a_file(info.kind == SourceKind::live);
  const bool zero_lag = options.zero_lag && info.kind == SourceKind::video;
  if (zero_lag) pose.smooth = false;
  check_outputs(outputs, formats, info, options.lanes().size());
  warn_of_idle_flags(options.overlay, outputs, formats);
  catch_interrupts();
  Pipeline pipeline(std::make_shared<Engine>(options.engine), options.lanes(), pose, show_progress);
  for (const ActiveLane& active : pipeline.lanes()) active.lane->model->require_joints();
  tell_of_assumptions(pipeline);
  auto writers = open_writers(outputs, formats, pipeline.header(info));
  if (!options.dump.empty())
    writers.push_back(open_tensor_dump(options.dump, options.tensor, pipeline.lane(0), options.engine.threads));
  const Summary& summary = add_writer<Summary>(writers, info.kind);

  const int64_t total =
      options.frames > 0 && (info.frames == 0 || options.frames < info.frames) ? options.frames : info.frames;
  const double start = steady_seconds();
  Next last = Next::enough;
  const auto go_on = [&](int64_t done) {
    show_status(status_line(done, total, steady_seconds() - start));
    // Ctrl-C is the usual end of a camera's run, but it leaves a file's run unfinished.
    if (interrupted() && !info.real_time) last = Next::interrupt;
    return done == options.frames || interrupted() ? last : Next::go_on;
  };
  const ScopeExit tell_of_damage([&] {
    if (source->info.damaged > 0) warn(fmt::format("{}: {}", info.name, describe_damage(source->info)));
  });
  const FrameProcessor process = [&](const Frame& frame) { return pipeline.process(frame, info.kind); };
  Writers first_reading;
  ZeroLag& kept = add_writer<ZeroLag>(first_reading);
  const int64_t done = process_all(*source, process, zero_lag ? first_reading : writers, go_on, say);
  if (zero_lag) write_kept(options, kept, done, last, pipeline, writers);
  const double seconds = steady_seconds() - start;
  say(fmt::format("{}{} frame{} in {:.2f} s, {:.1f} frames/s", interrupted() ? "Interrupted after " : "", done,
                  done == 1 ? "" : "s", seconds, static_cast<double>(done) / seconds));
  std::ranges::for_each(summary.lines(), say);
  return last == Next::interrupt && info.kind != SourceKind::live ? stopped : success;
}

}  // namespace posescope::app
