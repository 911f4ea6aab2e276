#include "report/report.h"

#include "base/digest.h"
#include "base/output_file.h"
#include "media/source.h"

namespace posescope::app {
namespace {

constexpr int64_t frames_compared = 3;

/// A report is shared, so it gives a file's name with only as many of its folders as tell it from the others.
std::string short_name(const std::string& name, const std::vector<LaneSpec>& all) {
  if (name.empty() || !fs::exists(name)) return name;
  const auto whole = [](const std::string& path) { return (fs::absolute(path) / "").lexically_normal().parent_path(); };
  fs::path tail = whole(name).filename();
  const auto is_rival = [&](const ModelSpec& other) {
    return !other.empty() && whole(other.name) != whole(name) &&
           whole(other.name).string().ends_with("/" + tail.string());
  };
  const auto has_rival = [&](const LaneSpec& lane) { return is_rival(lane.model) || is_rival(lane.detector); };
  for (fs::path folder = whole(name).parent_path(); folder.has_filename() && std::ranges::any_of(all, has_rival);
       folder = folder.parent_path())
    tail = folder.filename() / tail;
  return tail.string();
}

std::string lane_name(const LaneSpec& lane, const std::vector<LaneSpec>& all) {
  return short_name(lane.model.name, all) + lane.model.text.substr(lane.model.name.size()) + " on " + lane.backend;
}

using EditText = std::function<void(std::string&)>;

/// Returns a function that shortens the files' names in a text, since faults and warnings repeat them too.
EditText leaving_out_folders(const std::vector<LaneSpec>& lanes) {
  std::map<std::string, std::string, std::greater<>> names;  // A name comes before those that it begins with.
  for (const LaneSpec& lane : lanes) {
    for (const std::string& name : {lane.model.name, lane.detector.name}) names[name] = short_name(name, lanes);
  }
  return [names](std::string& text) {
    for (const auto& [name, shorter] : names) {
      for (size_t at = 0; shorter.size() < name.size() && (at = text.find(name, at)) != std::string::npos;
           at += shorter.size())
        text.replace(at, name.size(), shorter);
    }
  };
}

void edit_texts(OrderedJson& value, const EditText& edit) {
  if (value.is_string()) edit(value.get_ref<std::string&>());
  if (!value.is_structured()) return;
  for (OrderedJson& inner : value) edit_texts(inner, edit);
}

/// A lane is set against the same model's first lane, and a model's first lane against the first of all. A lane that
/// is alone is set against a plainer backend.
std::optional<LaneSpec> counterpart(const std::vector<LaneSpec>& lanes, size_t index) {
  const LaneSpec& lane = lanes[index];
  if (lanes.size() == 1) return LaneSpec{lane.model, lane.backend == "cpu" ? "reference" : "cpu", lane.detector};
  const LaneSpec& same_model = *std::ranges::find(lanes, lane.model, &LaneSpec::model);
  if (&same_model != &lane) return same_model;
  return index > 0 ? std::optional(lanes[0]) : std::nullopt;
}

ReportLane compare_with_counterpart(const std::vector<LaneSpec>& lanes, size_t index, const ReportOptions& options) {
  ReportLane lane{lanes[index], lane_name(lanes[index], lanes)};
  const std::optional<LaneSpec> other = counterpart(lanes, index);
  if (!other) return lane;
  lane.counterpart = *other;
  lane.against = lane_name(*other, lanes);
  if (other->model != lane.spec.model &&
      !share_layers(*load_model(other->model, options.progress), *load_model(lane.spec.model, options.progress))) {
    lane.not_compared = "it is another network than the first lane's, or has other names for its layers";
    return lane;
  }
  ValidateOptions settings{options};
  settings.frames = frames_compared;
  lane.agreement = compare_lanes({*other, lane.spec}, settings);
  return lane;
}

/// Two sets of labels give comparable figures only if they hold the same people in the same pictures.
std::string fingerprint_of(const Labels& labels) {
  Digest digest(Digest::Kind::sha256);
  for (const LabelledPicture& picture : labels.pictures) {
    digest.add(last_name(picture.file));
    for (const LabelledPerson& person : picture.people) {
      for (const Keypoint& joint : person.keypoints)
        digest.add(fmt::format("{} {} {},", joint.at.x, joint.at.y, joint.score));
    }
  }
  return digest.hex().substr(0, 16);
}

/// Returns why a lane stops on the first frames, as one that overflows does, or "".
std::string why_it_stops(const LaneSpec& lane, const ReportOptions& options) {
  BenchOptions trial{options};
  trial.frames = frames_compared;
  try {
    bench_lanes({lane}, trial);
    return "";
  } catch (const Error& error) {
    options.progress("Measuring", -1);  // This throws again if the user has interrupted.
    return error.what();
  }
}

Scores score_for_report(std::vector<LaneSpec> lanes, const ReportOptions& options) {
  EvalOptions settings{options};
  settings.labels = options.labels;
  settings.labelled_boxes = options.labelled_boxes;
  settings.parts.clear();
  if (options.labelled_boxes) {
    for (LaneSpec& lane : lanes) lane.detector = {};  // The detector is then only for the times.
  }
  return score_lanes(lanes, settings);
}

Report measure_for_report(const std::vector<LaneSpec>& lanes, const ReportOptions& options, const SourceInfo& source) {
  Report report{.source = last_name(source.name), .privacy = options.privacy.value()};
  if (!options.labels.empty())  // This goes first, so that labels that don't fit stop the job at once.
    report.labels = {fingerprint_of(read_labels(options.labels, options.source, ignore_warning))};

  std::vector<ReportLane> compared, running;
  for (size_t i = 0; i < lanes.size(); ++i) compared.push_back(compare_with_counterpart(lanes, i, options));
  const auto has_fault = [](const ReportLane& lane) { return lane.agreement && !lane.agreement->fault().empty(); };
  for (ReportLane& lane : compared) {
    if (std::ranges::any_of(compared, has_fault)) lane.stops = why_it_stops(lane.spec, options);
    (lane.stops.empty() ? running : report.stopped).push_back(lane);
  }
  const LaneSpec plainest{lanes[0].model, "cpu", lanes[0].detector};
  if (running.empty()) running.push_back({plainest, lane_name(plainest, lanes)});

  std::vector<LaneSpec> specs;
  std::ranges::transform(running, std::back_inserter(specs), &ReportLane::spec);
  BenchOptions settings{options};
  settings.layers = true;
  for (const BenchLane& timing : bench_lanes(specs, settings))
    report.lanes.push_back({running[report.lanes.size()], timing});
  report.clip = compare_on_clip(specs, options);
  if (!report.labels) return report;
  const Scores scores = score_for_report(specs, options);
  report.labels->basis = scores.basis;
  for (size_t i = 0; i < specs.size(); ++i) report.lanes[i].scores = scores.lanes[i];
  return report;
}

/// The figures may replace the baseline, which has been read by then. Nothing else that is read may be overwritten.
void check_report_outputs(const std::vector<LaneSpec>& lanes, const ReportOptions& options, SourceInfo source) {
  const std::string extension = extension_of(options.output);
  if (extension != ".html" && extension != ".md") fail("{}: a report's name ends in .html or .md", options.output);
  source.files.emplace_back(options.labels);
  for (const LaneSpec& lane : lanes) source.files.insert(source.files.end(), {lane.model.name, lane.detector.name});
  std::vector<Output> outputs{{options.output, "csv"}};
  if (!options.json.value_or("").empty()) outputs.push_back({*options.json, "csv"});
  check_outputs(outputs, data_formats(), source, 1);
}

/// A report reads its source several times, so it keeps the first frames of one that can't be read again.
void hold_if_live(ReportOptions& options) {
  const std::unique_ptr<Source> source = open_source(options.source_or_demo(), ignore_warning, {}, interrupt_token());
  if (source->info.kind != SourceKind::live) return;
  check_report_outputs(options.lanes(), options, source->info);
  const auto held =
      std::make_shared<HeldFrames>(source->info, options.frames > 0 ? options.frames : HeldFrames::usual_count);
  for (std::optional<Frame> frame; held->fullness() < 1 && (frame = source->read());) {
    held->add(*frame);
    options.progress("Taking frames", held->fullness());
  }
  options.held = held;
}

}  // namespace

std::vector<std::string> write_report(const std::vector<LaneSpec>& lanes, const ReportOptions& options) {
  const SourceInfo source =
      options.held ? options.open()->info : open_source(options.source_or_demo(), ignore_warning)->info;
  check_report_outputs(lanes, options, source);
  std::optional<Baseline> baseline;
  if (!options.baseline.empty()) baseline = read_baseline(options.baseline);
  OutputFile file(options.output, true);
  std::optional<OutputFile> saved;
  if (options.json) saved.emplace(options.json->empty() ? "-" : *options.json, true);

  const Report figures = measure_for_report(lanes, options, source);
  const EditText leave_out_folders = leaving_out_folders(lanes);
  Page page = report_page(figures, baseline);
  page.edit_texts(leave_out_folders);
  file.write(extension_of(options.output) == ".html" ? page.html() : page.markdown());
  file.commit();
  if (saved) {
    OrderedJson json = json_of(figures);
    edit_texts(json, leave_out_folders);
    saved->write(to_text(json) + "\n");
    saved->commit();
  }
  std::vector<std::string> findings;
  for (const auto& block : page.blocks) {
    const auto* paragraph = std::get_if<Page::Paragraph>(&block);
    if (paragraph != nullptr && paragraph->tone != Page::Tone::plain) findings.push_back(paragraph->text);
  }
  return findings;
}

int report(ReportOptions options) {
  const bool has_pictures = extension_of(options.output) == ".html";
  if (!options.privacy) options.privacy = has_pictures ? privacy_as_stored() : Privacy::plain;
  catch_interrupts();
  hold_if_live(options);
  std::ranges::for_each(write_report(options.lanes(), options), say);
  return success;
}

}  // namespace posescope::app
