#include "measure/figures.h"
#include "media/source.h"

namespace posescope::app {
namespace {

constexpr int64_t usual_frames_compared = 5;
constexpr size_t layers_ranked = 10;

/// People are found once, on the CPU, so that a broken backend can't choose its own crops. Unless a detector is named
/// or paired with the model, the built-in model does that, which is quick.
void feed(Validator& validator, const std::shared_ptr<Engine>& engine, const LaneSpec& lane, const PoseModel& model,
          Source& source, const ValidateOptions& options) {
  PoseOptions pose = options.pose_options();
  pose.smooth = false;
  LaneSpec finding_lane{lane.model, "cpu", lane.detector};
  if (!model.one_stage && lane.detector.empty() && detector_for(lane.model, {}) == detector_for(built_in_model, {}))
    finding_lane.model = built_in_model;
  std::optional<Pipeline> finder;
  if (!model.one_stage || pose.parts.hands || pose.parts.face) finder.emplace(engine, std::vector{finding_lane}, pose);
  for (int64_t left = options.frames > 0 ? options.frames : usual_frames_compared; left > 0; --left) {
    const std::optional<Frame> frame = source.read();
    if (!frame) break;
    std::vector<Detection> people;
    if (finder) people = validator.find_people(*finder, *frame, source.info.kind);
    std::vector<Crop> crops;
    if (!model.one_stage) {
      for (const Detection& person : people)
        crops.push_back(person.user_box ? model.crop_around(*person.user_box) : model.crop_for(person));
      if (crops.empty()) warn(fmt::format("nobody is in frame {}, so the whole of it is compared", frame->index));
    }
    validator.add_frame(frame->image, crops);
  }
}

OrderedJson text_or_null(const std::string& text) { return text.empty() ? OrderedJson() : OrderedJson(text); }

OrderedJson network_json(const NetworkValidation& network, bool with_all_layers) {
  const Difference& whole = network.difference;
  OrderedJson json{{"verdict", name_of(network.verdict)},
                   {"fault", text_or_null(network.fault)},
                   {"finding", text_or_null(network.finding())},
                   {"max_abs", whole.max_abs},
                   {"mse", whole.mean_squared()},
                   {"relative", whole.relative()},
                   {"not_finite", whole.not_finite},
                   {"first_wrong_layer", text_or_null(network.blame ? network.blame->layer : "")},
                   {"cause", text_or_null(network.blame ? network.blame->cause : "")},
                   {"worst_layers", OrderedJson::array()}};
  for (const LayerReport& layer : worst_layers(network.layers, layers_ranked))
    json["worst_layers"].push_back({{"name", layer.name}, {"added", layer.added}});
  if (!with_all_layers) return json;
  json["layers"] = OrderedJson::array();
  for (const LayerReport& layer : network.layers) {
    const Difference& d = layer.difference;
    json["layers"].push_back({{"name", layer.name},
                              {"added", layer.added},
                              {"max_abs", d.max_abs},
                              {"mse", d.mean_squared()},
                              {"relative", d.relative()},
                              {"largest", std::max(d.largest_a, d.largest_b)},
                              {"not_finite", d.not_finite},
                              {"near_float16_limit", layer.near_half_limit()},
                              {"kind", layer.kind},
                              {"shape", layer.shape}});
  }
  return json;
}

void print_layers(const std::string& title, const std::vector<LayerReport>& layers, const NetworkValidation& network) {
  if (layers.empty()) return;
  Rows rows{{"layer", "added", "max abs", "relative", "largest value", "note"}};
  for (const LayerReport& layer : layers) {
    const Difference& d = layer.difference;
    std::string note = network.blame && layer.name == network.blame->layer ? "<- the error enters here " : "";
    if (d.not_finite > 0)
      note += "NaN or infinity";
    else if (layer.near_half_limit())
      note += "near float16's limit";
    rows.push_back({layer.name, fmt::format("{:.2e}", layer.added), fmt::format("{:.2e}", d.max_abs),
                    fmt::format("{:.2e}", d.relative()), fmt::format("{:.4g}", std::max(d.largest_a, d.largest_b)),
                    note});
  }
  print_out("{}\n\n", title);
  print_table(rows);
  print_out("\n");
}

/// The finding comes last, where a terminal leaves it in view.
void print(const Validation& report, const std::array<LaneSpec, 2>& lanes, const ValidateOptions& options) {
  const NetworkValidation &pose = report.pose, &worst = report.worst();
  if (options.all_layers) print_layers("All layers of the pose model, in order", pose.layers, pose);
  if (worst.verdict != Verdict::pass)
    print_layers("The layers of the " + worst.name + " that add most error", worst_layers(worst.layers, layers_ranked),
                 worst);

  const auto title = [&](size_t side) {
    return lanes[0].model == lanes[1].model ? lanes[side].backend
                                            : lanes[side].model.text + " on " + lanes[side].backend;
  };
  print_out("{} against {}, on {} crops, of which {} held someone\n", title(1), title(0), report.crops, report.people);
  for (const std::string& note : report.notes) print_out("{}\n", note);
  print_out("{:10} max abs {:.2e}, mean squared {:.2e}, relative {:.2e}\n", report.judged + ":",
            pose.difference.max_abs, pose.difference.mean_squared(), pose.difference.relative());
  print_out("keypoints: largest shift {:.3f} px, mean {:.3f} px\n", report.keypoint_px, report.mean_keypoint_px);
  print_out("frames:    {} of {} match within {:g}\n", report.frames_matched, report.frames, options.tolerances.pass);
  for (const NetworkValidation& other : report.others) {
    print_out("{:10} {}, max abs {:.2e}{}\n", other.name + ":", name_of(other.verdict), other.difference.max_abs,
              other.blame ? ". " + other.finding() : "");
  }
  if (const std::string finding = pose.finding(); !finding.empty()) print_out("finding:   {}\n", finding);
  std::string reason = report.fault();
  const bool is_reduced = report.reduced_share[0] || report.reduced_share[1];
  if (report.verdict == Verdict::warn && !worst.blame && !is_reduced && lanes[0].model == lanes[1].model)
    reason = "the size of the usual float16 loss";
  print_out("verdict:   {}{}\n", name_of(report.verdict), reason.empty() ? "" : " (" + reason + ")");
}

/// With two models and two backends, the first of each go together.
std::array<LaneSpec, 2> two_lanes(const ValidateOptions& options) {
  const std::vector<LaneSpec> lanes = options.lanes();
  if (lanes.size() != 2 && !(lanes.size() == 4 && options.backends.size() == 2))
    fail("validate takes two backends, as in --backend reference,cpu, or two files of one network, as in --model A,B");
  return {lanes.front(), lanes.back()};
}

}  // namespace

Validation compare_lanes(const std::array<LaneSpec, 2>& specs, const ValidateOptions& options) {
  std::array<ComparedLane, 2> lanes{{{nullptr, &options.engine.find_backend(specs[0].backend)},
                                     {nullptr, &options.engine.find_backend(specs[1].backend)}}};
  find_detector(specs[0].detector);
  const std::unique_ptr<Source> source = options.open();
  catch_interrupts();
  for (size_t side = 0; side < 2; ++side) {
    const bool loaded = side == 1 && specs[1].model == specs[0].model;
    const auto& model = lanes[side].model =
        loaded ? lanes[0].model : load_model(specs[side].model, options.progress, options.pose_options().parts);
    if (!loaded && model->proof.failed()) warn(model->name + ": " + model->proof.finding);
  }
  const auto engine = std::make_shared<Engine>(options.engine);
  Validator validator({*engine, options.progress}, lanes, options.tolerances);
  feed(validator, engine, specs[0], *lanes[0].model, *source, options);
  return validator.finish(options.layers);
}

OrderedJson json_of(const Validation& report, const std::array<LaneSpec, 2>& lanes, bool with_all_layers) {
  OrderedJson json = network_json(report.pose, with_all_layers);
  json.update({{"verdict", name_of(report.verdict)},
               {"pose_verdict", name_of(report.pose.verdict)},
               {"fault", text_or_null(report.fault())},
               {"judged", report.judged},
               {"keypoint_px", report.keypoint_px},
               {"mean_keypoint_px", report.mean_keypoint_px},
               {"frames", report.frames},
               {"frames_matched", report.frames_matched},
               {"crops", report.crops},
               {"people", report.people},
               {"models", OrderedJson::array({lanes[0].model.text, lanes[1].model.text})},
               {"backends", OrderedJson::array({lanes[0].backend, lanes[1].backend})},
               {"notes", report.notes},
               {"networks", OrderedJson::array()}});
  for (size_t side = 0; side < 2; ++side) {
    if (const auto share = report.reduced_share[side])
      json["reduced_share"][lanes[side].backend] = rounded(*share, 1e4);
  }
  for (const NetworkValidation& other : report.others) {
    json["networks"].push_back({{"name", other.name}});
    json["networks"].back().update(network_json(other, with_all_layers));
  }
  return json;
}

int validate(const ValidateOptions& options) {
  const std::array<LaneSpec, 2> lanes = two_lanes(options);
  const Validation report = compare_lanes(lanes, options);
  clear_status();
  if (options.json)
    print_out("{}\n", to_text(json_of(report, lanes, true)));
  else
    print(report, lanes, options);
  return report.verdict == Verdict::fail ? comparison_failed : success;
}

}  // namespace posescope::app
