#include "base/error.h"
#include "console.h"
#include "measure/eval_pictures.h"
#include "measure/figures.h"
#include "measure/timings.h"
#include "media/source.h"

namespace posescope::app {
namespace {

OrderedJson to_json(const Evaluation::EvalLane& eval_lane, const Labels& labels) {
  const LaneInfo info = eval_lane.lane->info();
  const Accuracy accuracy = eval_lane.accuracy();
  OrderedJson json{{"model", info.model},
                   {"detector", info.detector.empty() ? OrderedJson() : OrderedJson(info.detector)},
                   {"backend", info.backend},
                   {"ap", rounded(accuracy.ap, 1e4)},
                   {"ap50", rounded(accuracy.ap50, 1e4)},
                   {"ap75", rounded(accuracy.ap75, 1e4)},
                   {"ar", rounded(accuracy.ar, 1e4)},
                   {"found", accuracy.found},
                   {"ghosts", accuracy.false_positives},
                   {"network_ms", percentiles_json(eval_lane.network_ms)},
                   {"frame_ms", percentiles_json(eval_lane.frame_ms)}};
  json.update(how_it_ran(*eval_lane.lane));
  for (const int joint : labels.joints) {
    const JointError& error = accuracy.joints[joint];
    const auto number = [&](double value, double resolution) {
      return error.count > 0 ? OrderedJson(rounded(value, resolution)) : OrderedJson();
    };
    json["joints"][coco_joints()[joint]] = {
        {"count", error.count}, {"px", number(error.pixels, 1e2)}, {"relative", number(error.relative, 1e4)}};
  }
  return json;
}

std::string basis_of(const OrderedJson& report) {
  const auto counted = [](const OrderedJson& count, const char* one, const char* many) {
    return fmt::format("{} {}", count.dump(), count == 1 ? one : many);
  };
  const size_t missed = report["missed"].size();
  return fmt::format("{} in {}{}, {}", counted(report["people"], "labelled person", "labelled people"),
                     counted(report["pictures"], "picture", "pictures"),
                     missed > 0 ? fmt::format(" ({} missed)", missed) : "",
                     report["labelled_boxes"] ? "in their labelled boxes" : "found by each lane's own search");
}

void print_scores(const OrderedJson& report, const Evaluation& evaluation) {
  clear_status();
  fmt::print("{}. {} more are crowds or have no joints, and are not scored.\n{}\n\n", basis_of(report),
             report["ignored"].dump(), describe_machine(report["lanes"][0]["threads"]));
  Rows rows{{"lane", "model", "detector", "backend", "AP", "AP50", "AP75", "recall", "found", "ghosts", "network ms",
             "picture ms p50 / p95 / p99", "AP's 95% interval", "kernels"}},
      joints{{"mean error"}};
  for (const auto& joint : report["lanes"][0]["joints"].items()) joints.push_back({joint.key()});
  for (const OrderedJson& lane : report["lanes"]) {
    const auto share = [&](const char* key) { return fmt::format("{:.3f}", lane[key].get<double>()); };
    const OrderedJson& network = lane["network_ms"];
    joints[0].push_back(fmt::format("lane {}", rows.size()));
    const Lane& ran = *evaluation.lanes()[rows.size() - 1].lane;
    rows.push_back(
        {std::to_string(rows.size()), model_title(ran.spec.model),
         ran.detector ? model_title(ran.detector_in_use()) : "", lane["backend"], share("ap"), share("ap50"),
         share("ap75"), share("ar"), lane["found"].dump(), lane["ghosts"].dump(),
         network.is_null() ? "" : fmt::format("{:.2f}", network["p50"].get<double>()),
         percentiles_text(lane["frame_ms"]),
         fmt::format("{:.3f} to {:.3f}", lane["ap_interval"][0].get<double>(), lane["ap_interval"][1].get<double>()),
         kernels_text(lane)});
    for (size_t row = 0; const OrderedJson& error : lane["joints"]) {
      joints[++row].push_back(error["px"].is_null()
                                  ? ""
                                  : fmt::format("{:.1f} px, {:.1f}% of size, in {}", error["px"].get<double>(),
                                                100 * error["relative"].get<double>(), error["count"].dump()));
    }
  }
  print_table(rows);
  fmt::print("\n");
  print_table(joints);
}

std::vector<std::string> broken_limits(const Evaluation& evaluation, const OrderedJson& lanes,
                                       const EvalOptions& options) {
  std::vector<std::string> broken = over_budget(lanes, options.budget);
  for (const OrderedJson& lane : lanes) {
    const double ap = lane["ap"], loss = rounded(lanes[0]["ap"].get<double>() - ap, 1e4);
    if (ap < options.least_ap)
      broken.push_back(fmt::format("{}: its AP of {} is under {}", lane_title(lane), ap, options.least_ap));
    if (loss > options.most_loss)
      broken.push_back(fmt::format("{}: its AP is {} under the first lane's, which is more than {}", lane_title(lane),
                                   loss, options.most_loss));
  }
  if (std::isinf(options.most_loss)) return broken;
  if (lanes[0]["ap"] == 0) broken.emplace_back("the first lane's AP is 0, so no loss could be checked");
  for (const Evaluation::EvalLane& eval_lane : evaluation.lanes()) {
    if (const std::string why = why_unused(eval_lane.lane->backend, *eval_lane.lane->pose().program); !why.empty())
      broken.push_back(fmt::format("{}: {}, so its loss was not checked", eval_lane.lane->model->name, why));
  }
  return broken;
}

/// Scores every picture, and returns the files that could not be used.
std::vector<std::string> score_all(Evaluation& evaluation, const fs::path& folder, Labels& labels) {
  std::vector<std::string> missed;
  for (double done = 0; LabelledPicture & picture : labels.pictures) {
    show_progress("Scoring", done++ / static_cast<double>(labels.pictures.size()));
    const fs::path path = folder / picture.file;
    cv::Mat image;
    std::string fault;
    try {
      image = read_picture(path);
    } catch (const Error& error) {
      fault = error.what();
    }
    if (!image.empty() && !picture.fit_to(image.size()))
      fault = fmt::format("{}: it is {}×{} when upright, but is labelled as {}×{}", path.string(), image.cols,
                          image.rows, picture.size.width, picture.size.height);
    if (!fault.empty()) {
      warn(fault + "; it counts as missed");
      missed.push_back(picture.file);
      image.release();
    }
    evaluation.add(picture, image);
  }
  if (missed.size() == labels.pictures.size()) fail("{}: none of the labelled pictures can be used", folder.string());
  return missed;
}

/// Scores the lanes, and gives their figures and the evaluation to `finish`.
OrderedJson score_lanes(const std::vector<LaneSpec>& specs, const EvalOptions& options,
                        const std::function<void(OrderedJson&, const Evaluation&)>& finish) {
  const fs::path folder = options.source;
  if (!fs::is_directory(folder))
    fail("{}: this is no folder; eval takes the one that holds the pictures", options.source);
  if (!std::isinf(options.most_loss) && specs.size() < 2)
    fail("--max-loss compares lanes, so it needs a second model or backend");
  Labels labels = read_labels(options.labels, folder, warn);
  if (options.frames > 0 && options.frames < std::ssize(labels.pictures)) labels.pictures.resize(options.frames);
  if (labels.people() == 0) fail("nobody in the first {} pictures has a labelled joint", options.frames);
  std::error_code unreachable;
  if (std::ranges::none_of(labels.pictures,
                           [&](const auto& one) { return fs::exists(folder / one.file, unreachable); }))
    fail("{}: it holds none of the labelled pictures, such as {}", options.source, labels.pictures[0].file);
  EvalPictures pictures(options, labels);

  catch_interrupts();
  Engine engine(options.engine);
  Evaluation evaluation(
      engine, specs, labels,
      {options.pose_options(), options.labelled_boxes, options.worst.empty() ? 0 : options.worst_count}, show_progress);
  std::vector<LaneState> lanes;
  for (const Evaluation::EvalLane& eval_lane : evaluation.lanes()) lanes.push_back({eval_lane.lane});
  tell_of_assumptions(lanes);

  const std::vector<std::string> missed = score_all(evaluation, folder, labels);
  OrderedJson report = machine_report();
  report.update({{"pictures", labels.pictures.size()},
                 {"people", labels.people()},
                 {"ignored", labels.ignored()},
                 {"missed", missed},
                 {"labelled_boxes", options.labelled_boxes}});
  for (const Evaluation::EvalLane& eval_lane : evaluation.lanes()) {
    report["lanes"].push_back(to_json(eval_lane, labels));
    const Interval interval = interval_of(eval_lane.resampled_aps());
    report["lanes"].back().update({{"ap_interval", {rounded(interval.low, 1e4), rounded(interval.high, 1e4)}},
                                   {"threads", usable_threads(options.engine.threads)}});
  }
  report["failures"] = broken_limits(evaluation, report["lanes"], options);
  clear_status();
  finish(report, evaluation);
  pictures.save(evaluation, basis_of(report));
  return report;
}

}  // namespace

OrderedJson eval_figures(const std::vector<LaneSpec>& lanes, const EvalOptions& options) {
  return score_lanes(lanes, options, [](OrderedJson& report, const Evaluation& evaluation) {
    for (size_t i = 0; i < evaluation.lanes().size(); ++i) {
      for (const double ap : evaluation.lanes()[i].resampled_aps())
        report["lanes"][i]["resampled_aps"].push_back(rounded(ap, 1e4));
    }
  });
}

int evaluate(EvalOptions options) {
  if (!options.privacy && !options.worst.empty()) options.privacy = privacy_as_stored();
  const OrderedJson scored =
      score_lanes(options.lanes(), options, [&](const OrderedJson& report, const Evaluation& evaluation) {
        if (options.json)
          fmt::print("{}\n", to_text(report));
        else
          print_scores(report, evaluation);
      });
  return status_after(scored["failures"]);
}

}  // namespace posescope::app
