#include "base/error.h"
#include "base/json.h"
#include "commands.h"
#include "console.h"
#include "media/source.h"

namespace posescope::app {
namespace {

constexpr int64_t usual_frames_compared = 5;

/// People are found once, on the CPU, so that a broken backend can't choose its own crops. Unless a detector is named
/// or paired with the model, the default model does that, which is quick.
void feed(Validator& validator, const std::shared_ptr<Engine>& engine, const LaneSpec& lane, const PoseModel& model,
          Source& source, const ValidateOptions& options) {
  PoseOptions pose = options.pose_options();
  pose.smooth = false;
  LaneSpec finding_lane{lane.model, "cpu", lane.detector};
  if (lane.detector.empty() && detector_for(lane.model, {}) == detector_for(built_in_model, {}))
    finding_lane.model = built_in_model;
  std::optional<Pipeline> finder;
  if (!model.one_stage) finder.emplace(engine, std::vector{finding_lane}, pose);
  for (int64_t left = options.frames > 0 ? options.frames : usual_frames_compared; left > 0; --left) {
    const std::optional<Frame> frame = source.read();
    if (!frame) break;
    std::vector<Crop> crops;
    if (finder) {
      const std::vector<Result> found = finder->process(*frame, source.info.kind);
      for (const Detection& person : found[0].people)
        crops.push_back(person.user_box ? model.crop_around(*person.user_box) : model.crop_for(person));
      if (crops.empty()) warn(fmt::format("nobody is in frame {}, so the whole of it is compared", frame->index));
    }
    validator.add_frame(frame->image, crops);
  }
}

OrderedJson to_json(const Validation& report, const ValidateOptions& options) {
  const Difference& whole = report.difference;
  OrderedJson json{{"verdict", name_of(report.verdict)},
                   {"fault", report.fault.empty() ? OrderedJson() : OrderedJson(report.fault)},
                   {"judged", report.judged},
                   {"max_abs", whole.max_abs},
                   {"keypoint_px", report.keypoint_px},
                   {"mean_keypoint_px", report.mean_keypoint_px},
                   {"mse", whole.mean_squared()},
                   {"relative", whole.relative()},
                   {"not_finite", whole.not_finite},
                   {"frames", report.frames},
                   {"frames_matched", report.frames_matched},
                   {"crops", report.crops},
                   {"people", report.people},
                   {"backends", options.backends},
                   {"first_wrong_layer", report.first_wrong.empty() ? OrderedJson() : OrderedJson(report.first_wrong)},
                   {"layers", OrderedJson::array()}};
  for (size_t side = 0; side < 2; ++side) {
    if (const auto share = report.reduced_share[side])
      json["reduced_share"][options.backends[side]] = rounded(*share, 1e4);
  }
  for (const LayerReport& layer : report.layers) {
    const Difference& d = layer.difference;
    json["layers"].push_back({{"name", layer.name},
                              {"max_abs", d.max_abs},
                              {"mse", d.mean_squared()},
                              {"relative", d.relative()},
                              {"largest", std::max(d.largest_a, d.largest_b)},
                              {"not_finite", d.not_finite},
                              {"near_float16_limit", layer.near_half_limit()}});
  }
  return json;
}

void print(const Validation& report, const ValidateOptions& options) {
  std::vector<std::vector<std::string>> rows{{"layer", "max abs", "relative", "largest value", "note"}};
  for (const LayerReport& layer : report.layers) {
    const Difference& d = layer.difference;
    std::string note = layer.name == report.first_wrong ? "<- they part here " : "";
    if (d.not_finite > 0)
      note += "NaN or infinity";
    else if (layer.near_half_limit())
      note += "near float16's limit";
    rows.push_back({layer.name, fmt::format("{:.2e}", d.max_abs), fmt::format("{:.2e}", d.relative()),
                    fmt::format("{:.4g}", std::max(d.largest_a, d.largest_b)), note});
  }
  if (rows.size() > 1) print_table(rows);
  const Difference& whole = report.difference;
  fmt::print("\n{} against {}, on {} crops, of which {} held someone\n", options.backends[1], options.backends[0],
             report.crops, report.people);
  for (const std::string& note : report.notes) fmt::print("{}\n", note);
  fmt::print("{:10} max abs {:.2e}, mean squared {:.2e}, relative {:.2e}\n", report.judged + ":", whole.max_abs,
             whole.mean_squared(), whole.relative());
  fmt::print("keypoints: largest shift {:.3f} px, mean {:.3f} px\n", report.keypoint_px, report.mean_keypoint_px);
  fmt::print("frames:    {} of {} match within {:g}\n", report.frames_matched, report.frames, options.tolerances.pass);
  if (!report.first_wrong.empty()) fmt::print("they part: at {}\n", report.first_wrong);
  std::string reason;
  if (!report.fault.empty()) reason = " (" + report.fault + ")";
  if (report.verdict == Verdict::warn) reason = " (the size of the usual float16 loss)";
  fmt::print("verdict:   {}{}\n", name_of(report.verdict), reason);
}

}  // namespace

int validate(const ValidateOptions& options) {
  const std::vector<LaneSpec> lanes = options.lanes();
  if (options.backends.size() != 2 || lanes.size() != 2)
    fail("validate takes one model and two backends, as in --backend reference,cpu");
  const Backend &a = find_backend(options.backends[0]), &b = find_backend(options.backends[1]);
  find_detector(lanes[0].detector);
  const std::unique_ptr<Source> source = open_source(options.source_or_demo(), warn);
  catch_interrupts();
  const std::shared_ptr<const PoseModel> model = load_model(lanes[0].model, show_progress);
  if (model->proof.failed()) warn(model->name + ": " + model->proof.finding);
  const auto engine = std::make_shared<Engine>(options.engine);
  Validator validator(*engine, model, a, b, options.tolerances, show_progress);
  feed(validator, engine, lanes[0], *model, *source, options);
  const Validation report = validator.finish(options.layers);
  clear_status();
  if (options.json)
    fmt::print("{}\n", to_text(to_json(report, options)));
  else
    print(report, options);
  return report.verdict == Verdict::fail ? comparison_failed : success;
}

}  // namespace posescope::app
