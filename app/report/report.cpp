#include "base/digest.h"
#include "base/error.h"
#include "base/output_file.h"
#include "console.h"
#include "evaluation/labels.h"
#include "measure/figures.h"
#include "media/source.h"
#include "report/report_page.h"

namespace posescope::app {
namespace {

const std::string report_format = "posescope report";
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

/// Shortens the files' names in every text, since faults and warnings repeat them too.
void leave_out_folders(OrderedJson& value, const std::vector<LaneSpec>& lanes) {
  if (value.is_structured()) {
    for (OrderedJson& inner : value) leave_out_folders(inner, lanes);
  }
  if (!value.is_string()) return;
  auto& text = value.get_ref<std::string&>();
  for (const LaneSpec& lane : lanes) {
    for (const std::string& name : {lane.model.name, lane.detector.name}) {
      if (name.find('/') == std::string::npos) continue;
      const std::string shorter = short_name(name, lanes);
      if (shorter.size() >= name.size()) continue;
      for (size_t at = 0; (at = text.find(name, at)) != std::string::npos; at += shorter.size())
        text.replace(at, name.size(), shorter);
    }
  }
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

void add_agreement(OrderedJson& figures, const std::array<LaneSpec, 2>& lanes, const ReportOptions& options) {
  if (lanes[0].model != lanes[1].model) {
    const auto a = load_model(lanes[0].model, show_progress), b = load_model(lanes[1].model, show_progress);
    if (!share_layers(*a, *b)) {
      figures["not_compared"] = "it is another network than the first lane's, or has other names for its layers";
      return;
    }
  }
  ValidateOptions settings{options};
  settings.frames = frames_compared;
  OrderedJson check = validation_figures(lanes, settings);
  check.erase("layers");
  for (OrderedJson& other : check["networks"]) other.erase("layers");
  figures["agreement"] = check;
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

/// Returns each lane's name, and its agreement with its counterpart.
std::vector<OrderedJson> compare_all(const std::vector<LaneSpec>& lanes, const ReportOptions& options) {
  std::vector<OrderedJson> all;
  for (size_t i = 0; i < lanes.size(); ++i) {
    all.push_back({{"name", lane_name(lanes[i], lanes)}, {"simulated", find_backend(lanes[i].backend).simulated}});
    const std::optional<LaneSpec> other = counterpart(lanes, i);
    if (!other) continue;
    all.back()["against"] = lane_name(*other, lanes);
    add_agreement(all.back(), {*other, lanes[i]}, options);
  }
  return all;
}

/// Returns why a lane stops on the first frames, as one that overflows does, or "".
std::string why_it_stops(const LaneSpec& lane, const ReportOptions& options) {
  BenchOptions trial{options};
  trial.frames = frames_compared;
  try {
    bench_figures({lane}, trial);
    return "";
  } catch (const Error& error) {
    show_progress("Measuring", -1);  // This throws again if the user has interrupted.
    return error.what();
  }
}

void add_accuracy(OrderedJson& figures, std::vector<LaneSpec> lanes, const ReportOptions& options) {
  EvalOptions settings{options};
  settings.labels = options.labels;
  settings.labelled_boxes = options.labelled_boxes;
  settings.parts.clear();
  if (options.labelled_boxes) {
    for (LaneSpec& lane : lanes) lane.detector = {};  // The detector is then only for the times.
  }
  const OrderedJson scored = eval_figures(lanes, settings);
  for (size_t i = 0; i < lanes.size(); ++i) figures["lanes"][i]["accuracy"] = scored["lanes"][i];
  for (const char* key : {"pictures", "people", "missed", "labelled_boxes"}) figures["labels"][key] = scored[key];
}

OrderedJson measure_for_report(const ReportOptions& options) {
  OrderedJson figures{{"format", report_format}, {"stopped", OrderedJson::array()}};
  if (!options.labels.empty())  // This goes first, so that labels that don't fit stop the job at once.
    figures["labels"]["fingerprint"] = fingerprint_of(read_labels(options.labels, options.source, ignore_warning));

  std::vector<LaneSpec> lanes = options.lanes(), running;
  std::vector<OrderedJson> compared = compare_all(lanes, options), of_running;
  const bool any_fault = std::ranges::any_of(compared, [](const OrderedJson& lane) {
    return lane.contains("agreement") && !lane["agreement"]["fault"].is_null();
  });
  for (size_t i = 0; i < lanes.size(); ++i) {
    if (const std::string why = any_fault ? why_it_stops(lanes[i], options) : ""; !why.empty()) {
      compared[i]["stops"] = why;
      figures["stopped"].push_back(compared[i]);
      continue;
    }
    running.push_back(lanes[i]);
    of_running.push_back(compared[i]);
  }
  if (running.empty()) {
    running = {{lanes[0].model, "cpu", lanes[0].detector}};
    of_running.push_back({{"name", lane_name(running[0], lanes)}, {"simulated", false}});
  }

  BenchOptions timing{options};
  timing.layers = true;
  figures.update(bench_figures(running, timing));
  figures["source"] = last_name(figures["source"].get<std::string>());
  for (size_t i = 0; i < running.size(); ++i) figures["lanes"][i].update(of_running[i]);
  if (!options.labels.empty()) add_accuracy(figures, running, options);
  leave_out_folders(figures, lanes);
  return figures;
}

/// Lays the baseline out once by itself, so that a damaged one stops the job before anything is measured.
OrderedJson read_baseline(const std::string& path) {
  const OrderedJson baseline = read_json(path);
  try {
    if (baseline.at("format") != report_format || baseline.at("lanes").empty()) throw std::out_of_range("format");
    report_page(baseline, baseline);
  } catch (const std::exception&) {
    fail("{}: this is not what posescope report --json saves", path);
  }
  return baseline;
}

/// The figures may replace the baseline, which has been read by then. Nothing else that is read may be overwritten.
void check_report_outputs(const ReportOptions& options) {
  const std::string extension = extension_of(options.output);
  if (extension != ".html" && extension != ".md") fail("{}: a report's name ends in .html or .md", options.output);
  SourceInfo source = open_source(options.source_or_demo(), ignore_warning)->info;
  if (source.kind == SourceKind::live) fail("a report reads its source several times, so record {} first", source.name);
  source.files.emplace_back(options.labels);
  for (const LaneSpec& lane : options.lanes())
    source.files.insert(source.files.end(), {lane.model.name, lane.detector.name});
  std::vector<Output> outputs{{options.output, "csv"}};
  if (!options.json.value_or("").empty()) outputs.push_back({*options.json, "csv"});
  check_outputs(outputs, data_formats(), source, 1);
}

}  // namespace

int report(const ReportOptions& options) {
  check_report_outputs(options);
  const OrderedJson baseline = options.baseline.empty() ? OrderedJson() : read_baseline(options.baseline);
  OutputFile file(options.output, true);
  std::optional<OutputFile> saved;
  if (options.json) saved.emplace(options.json->empty() ? "-" : *options.json, true);
  catch_interrupts();

  const OrderedJson figures = measure_for_report(options);
  const Page page = report_page(figures, baseline);
  file.write(extension_of(options.output) == ".html" ? page.html() : page.markdown());
  file.commit();
  if (saved) {
    saved->write(to_text(figures) + "\n");
    saved->commit();
  }
  for (const auto& block : page.blocks) {
    const auto* finding = std::get_if<Page::Paragraph>(&block);
    if (finding == nullptr) break;
    say(finding->text);
  }
  return success;
}

}  // namespace posescope::app
