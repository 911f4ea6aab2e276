#include "measure/eval_pictures.h"
#include "measure/figures.h"
#include "media/source.h"

namespace posescope::app {
namespace {

ScoredLane figures_of(const Evaluation::EvalLane& eval_lane, const Labels& labels, const EvalOptions& options) {
  ScoredLane lane{{*eval_lane.lane, options}, eval_lane.accuracy(), {}, eval_lane.resampled_aps(), labels.joints};
  lane.network_ms = eval_lane.network_ms;
  lane.frame_ms = eval_lane.frame_ms;
  lane.interval = interval_of(lane.resampled_aps);
  Accuracy& all = lane.accuracy;
  for (double* share : {&all.ap, &all.ap50, &all.ap75, &all.ar, &lane.interval.low, &lane.interval.high})
    *share = rounded(*share, 1e4);
  for (double& ap : lane.resampled_aps) ap = rounded(ap, 1e4);
  return lane;
}

std::string describe(const LabelBasis& basis) {
  return fmt::format("{} labelled {} in {} {}{}, {}", basis.people, basis.people == 1 ? "person" : "people",
                     basis.pictures, basis.pictures == 1 ? "picture" : "pictures",
                     basis.missed.empty() ? "" : fmt::format(" ({} missed)", basis.missed.size()), basis.search());
}

void print_scores(const Scores& scores, const Evaluation& evaluation) {
  print_out("{}. {} more are crowds or have no joints, and are not scored.\n{}\n\n", describe(scores.basis),
            scores.ignored, describe_machine(scores.lanes[0].threads));
  Rows rows{{"lane", "model", "detector", "backend", "AP", "AP50", "AP75", "recall", "found", "ghosts", "network ms",
             "picture ms p50 / p95 / p99", "AP's 95% interval", "kernels"}};
  Rows joints{{"mean error"}};
  for (const int joint : scores.lanes[0].joints) joints.push_back({coco_joints()[joint]});
  const auto share = [](double value) { return fmt::format("{:.3f}", value); };
  for (const ScoredLane& lane : scores.lanes) {
    const Accuracy& all = lane.accuracy;
    const Lane& ran = *evaluation.lanes()[rows.size() - 1].lane;
    joints[0].push_back(fmt::format("lane {}", rows.size()));
    rows.push_back({std::to_string(rows.size()), model_title(ran.spec.model),
                    ran.detector ? model_title(ran.detector_in_use()) : "", lane.info.backend, share(all.ap),
                    share(all.ap50), share(all.ap75), share(all.ar), std::to_string(all.found),
                    std::to_string(all.false_positives),
                    lane.network_ms.empty() ? "" : fmt::format("{:.2f}", percentiles(lane.network_ms).p50),
                    percentiles_text(lane.frame_ms), share(lane.interval.low) + " to " + share(lane.interval.high),
                    lane.kernels_text()});
    for (size_t row = 0; const int joint : lane.joints) {
      const auto& [count, pixels, relative] = all.joints[joint];
      joints[++row].push_back(
          count == 0 ? "" : fmt::format("{:.1f} px, {:.1f}% of size, in {}", pixels, 100 * relative, count));
    }
  }
  print_table(rows);
  print_out("\n");
  print_table(joints);
}

void print_json(const Scores& scores, const Evaluation&) {
  OrderedJson json = machine_json();
  json.update({{"pictures", scores.basis.pictures},
               {"people", scores.basis.people},
               {"ignored", scores.ignored},
               {"missed", scores.basis.missed},
               {"labelled_boxes", scores.basis.labelled_boxes}});
  for (const ScoredLane& lane : scores.lanes) json["lanes"].push_back(json_of(lane));
  json["failures"] = scores.failures;
  print_out("{}\n", to_text(json));
}

std::vector<std::string> broken_limits(const Evaluation& evaluation, const std::vector<ScoredLane>& lanes,
                                       const EvalOptions& options) {
  std::vector<std::string> broken;
  for (const ScoredLane& lane : lanes) lane.check_budget(options.budget, broken);
  for (const ScoredLane& lane : lanes) {
    const double ap = lane.accuracy.ap, loss = rounded(lanes[0].accuracy.ap - ap, 1e4);
    if (ap < options.least_ap)
      broken.push_back(fmt::format("{}: its AP of {} is under {}", lane.title(), ap, options.least_ap));
    if (loss > options.most_loss)
      broken.push_back(fmt::format("{}: its AP is {} under the first lane's, which is more than {}", lane.title(), loss,
                                   options.most_loss));
  }
  if (std::isinf(options.most_loss)) return broken;
  if (lanes[0].accuracy.ap == 0) broken.emplace_back("the first lane's AP is 0, so no loss could be checked");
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

/// The scores are printed before the pictures are saved, so that a fault there loses nothing.
Scores score_and_print(const std::vector<LaneSpec>& specs, const EvalOptions& options,
                       void (*print)(const Scores&, const Evaluation&)) {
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
  Scores scores{{labels.pictures.size(), labels.people(), missed, options.labelled_boxes}, labels.ignored()};
  for (const Evaluation::EvalLane& lane : evaluation.lanes()) scores.lanes.push_back(figures_of(lane, labels, options));
  scores.failures = broken_limits(evaluation, scores.lanes, options);
  clear_status();
  print(scores, evaluation);
  pictures.save(evaluation, describe(scores.basis));
  return scores;
}

}  // namespace

OrderedJson json_of(const ScoredLane& lane) {
  const Accuracy& all = lane.accuracy;
  OrderedJson json{{"model", lane.info.model},
                   {"detector", lane.info.detector.empty() ? OrderedJson() : OrderedJson(lane.info.detector)},
                   {"backend", lane.info.backend},
                   {"ap", all.ap},
                   {"ap50", all.ap50},
                   {"ap75", all.ap75},
                   {"ar", all.ar},
                   {"found", all.found},
                   {"ghosts", all.false_positives},
                   {"network_ms", percentiles_json(lane.network_ms)},
                   {"frame_ms", percentiles_json(lane.frame_ms)}};
  lane.add_how_it_ran(json);
  for (const int joint : lane.joints) {
    const auto& [count, pixels, relative] = all.joints[joint];
    OrderedJson& error =
        json["joints"][coco_joints()[joint]] = {{"count", count}, {"px", nullptr}, {"relative", nullptr}};
    if (count > 0) error.update({{"px", rounded(pixels, 1e2)}, {"relative", rounded(relative, 1e4)}});
  }
  json.update({{"ap_interval", {lane.interval.low, lane.interval.high}}, {"threads", lane.threads}});
  return json;
}

Scores score_lanes(const std::vector<LaneSpec>& specs, const EvalOptions& options) {
  return score_and_print(specs, options, [](const Scores&, const Evaluation&) {});
}

int evaluate(EvalOptions options) {
  if (!options.privacy && !options.worst.empty()) options.privacy = privacy_as_stored();
  return status_after(score_and_print(options.lanes(), options, options.json ? print_json : print_scores).failures);
}

}  // namespace posescope::app
