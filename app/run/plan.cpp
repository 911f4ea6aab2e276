#include "run/plan.h"

#include "base/error.h"
#include "base/series.h"
#include "console.h"
#include "results/formats/osc.h"
#include "results/result_file.h"

namespace posescope::app {
namespace {

constexpr std::string_view placeholder = "{name}";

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
  const auto sends_joints = [](const Output& output) { return output.path.ends_with(osc_joints_suffix); };
  if (!drawn && overlay.mirror && std::ranges::none_of(outputs, sends_joints))
    warn("--mirror only changes videos, pictures and OSC's joints, and none is written");
  if (!drawn && (overlay.boxes || overlay.heatmap))
    warn("--boxes and --heatmap only draw on videos and pictures, and none is written");
  if (!drawn && (overlay.privacy != Privacy::off || overlay.mask != MaskStyle::outline))
    warn("--privacy and --mask only change videos and pictures, and none is written");
}

std::string name_of(const SourceSpec& source) {
  fs::path path = fs::absolute(source.shown_name()).lexically_normal();
  if (!path.has_filename()) path = path.parent_path();
  std::error_code ignored;
  return (fs::is_directory(path, ignored) ? path.filename() : path.stem()).string();
}

std::string filled(std::string pattern, const std::string& name) {
  for (size_t at = 0; (at = pattern.find(placeholder, at)) != std::string::npos; at += name.size())
    pattern.replace(at, placeholder.size(), name);
  return pattern;
}

/// No source's results may land on another's, or on another source.
void check_apart(const std::vector<Task>& tasks) {
  const auto place = [](const std::string& name) {
    std::error_code error;
    const fs::path path = fs::weakly_canonical(fs::absolute(name), error);
    return error ? fs::path(name) : path;
  };
  std::map<fs::path, const Task*> users;
  for (const Task& task : tasks) users.emplace(place(task.source.text), &task);
  for (const Task& task : tasks) {
    std::vector<std::string> paths{task.dump};
    for (const Output& output : task.outputs) paths.push_back(output.path);
    for (const std::string& path : paths) {
      if (path.empty() || path.starts_with("osc://")) continue;
      if (const Task* other = users.emplace(place(path), &task).first->second; other != &task)
        fail("{}: both {} and {} would use this; each source needs an output of its own, as in -o '{}.csv'", path,
             other->source.shown_name(), task.source.shown_name(), placeholder);
    }
  }
}

}  // namespace

bool draws_frames(const RunOptions& options) {
  const std::vector<Format> formats = all_formats({});
  return std::ranges::any_of(outputs_of(options),
                             [&](const Output& output) { return format_of(output, formats).draws; });
}

std::vector<Task> plan_run(const RunOptions& options, const std::vector<Format>& formats) {
  const std::vector<Output> outputs = outputs_of(options);
  check_period(options.excerpt.period);
  const Parts parts = Parts::named(options.parts);
  if (options.privacy.value_or(Privacy::off) != Privacy::off && !options.tensor.empty())
    fail("--tensor can hold the picture itself, so it can't go with --privacy");
  std::vector<SourceSpec> sources;
  for (const std::string& text : options.sources) sources.emplace_back(text, options.capture_rate);
  const bool converts = std::ranges::count(sources, SourceSpec::Kind::results, &SourceSpec::kind) > 0;
  const bool chooses_poses = !(options.models.empty() && options.backends.empty() && options.boxes.empty() &&
                               options.detector.empty() && options.parts.empty() && options.dump.empty()) ||
                             options.zero_lag || options.causal || options.smooth == false || options.overlay.heatmap ||
                             options.max_people != 0;
  if (converts && chooses_poses)
    fail(
        "saved results are converted as they are, so options for the model, its search, parts, smoothing and heatmaps "
        "don't apply");
  if (options.overlay.mask != MaskStyle::outline && !converts && !parts.mask) fail("--mask needs --parts mask");
  if (!options.video.empty() && (!converts || options.sources.size() > 1)) fail("--video goes with one .jsonl file");
  warn_of_idle_flags(options.overlay, outputs, formats);

  std::vector<Task> tasks;
  for (const SourceSpec& source : sources) {
    const std::string name = name_of(source);
    Task& task = tasks.emplace_back(Task{source, {}, filled(options.dump, name)});
    // The format comes from what was typed, since a name may have dots of its own.
    for (const Output& output : outputs)
      task.outputs.push_back({filled(output.path, name), format_of(output, formats).name});
    const auto misread = [&](const Output& output) {
      return format_of(output, formats).name == "png" &&
             fs::path(output.path).filename().string().find(placeholder) != std::string::npos &&
             Series::parse(name + ".png");
    };
    if (std::ranges::any_of(outputs, misread) && fs::exists(source.text))
      task.fault = source.text + ": in a picture's name, the % of this one would stand for the frame's number";
  }
  if (tasks.size() > 1) check_apart(tasks);
  return tasks;
}

}  // namespace posescope::app
