#include "evaluation/validation.h"

#include <algorithm>
#include <map>

#include "backends/not_finite.h"
#include "graph/float16.h"
#include "graph/rewrites.h"
#include "inference/latency.h"
#include "pose/pose_nms.h"

namespace posescope {
namespace {

// Rounding alone stays under these relative errors.
constexpr double float32_noise = 1e-4, float16_noise = 2e-2;

// A joint has plainly moved past this share of the crop's longer side. Rounding may tip one joint to another peak,
// however far, but never moves most.
constexpr float plain_shift = 0.005F;

/// Returns the person's score and each joint's, which decide what is seen.
Tensor scores_of(const Detection& person) {
  std::vector<float> scores{person.score};
  for (const Keypoint& joint : person.keypoints) scores.push_back(joint.score);
  return Tensor::of({std::ssize(scores)}, scores);
}

std::string first_past(const std::vector<LayerReport>& layers, double relative_error) {
  const auto found = std::ranges::find_if(
      layers, [&](const LayerReport& layer) { return !(layer.difference.relative() <= relative_error); });
  return found == layers.end() ? "" : found->name;
}

}  // namespace

std::string_view name_of(Verdict verdict) {
  if (verdict == Verdict::pass) return "pass";
  return verdict == Verdict::warn ? "warn" : "fail";
}

Validator::Validator(Engine& engine, std::shared_ptr<const PoseModel> model, const Backend& a, const Backend& b,
                     Tolerances tolerances, Progress progress, CancelToken cancel)
    : engine_(engine),
      model_(std::move(model)),
      backends_{&a, &b},
      tolerances_(tolerances),
      options_{engine.options.threads, std::move(progress)},
      cancel_(std::move(cancel)) {
  for (size_t side = 0; side < 2; ++side) {
    const Backend& backend = *backends_[side];
    const Program& program = *runners_.emplace_back(model_->graph, backend, options_).program;
    if (unused_.empty()) unused_ = why_unused(backend, program);
    report_.reduced_share[side] = program.reduced_share();
    if (program.reduced_share()) report_.notes.push_back(backend.name + ": " + caveat_of(backend, program));
  }
}

Difference Validator::compare_outputs(const std::vector<Detection>& of_a, const std::vector<Detection>& of_b) {
  Difference all;
  bool has_heatmaps = false;
  for (size_t i = 0; i < runners_[0].outputs.size(); ++i) {
    if (!model_->one_stage && model_->output_names[i] == "heatmaps") {
      all.add(compare(of_a[0].heatmaps.probabilities(), of_b[0].heatmaps.probabilities(), tolerances_.pass));
      has_heatmaps = true;
      continue;
    }
    report_.judged = "outputs";
    const std::array both{runners_[0].outputs[i].clone(), runners_[1].outputs[i].clone()};
    const Statistics range = statistics(both[0]);
    const auto unit = static_cast<float>(std::max({1.0, range.most, -range.least}));
    for (const Tensor& tensor : both) {
      for (float& value : std::span(tensor.floats(), tensor.size())) value /= unit;
    }
    all.add(compare(both[0], both[1], tolerances_.pass));
  }
  // Scores that share a tensor with coordinates are tiny beside its largest value.
  if (has_heatmaps && report_.judged == "outputs")
    all.add(compare(scores_of(of_a[0]), scores_of(of_b[0]), tolerances_.pass));
  return all;
}

bool Validator::compare_joints(const std::vector<Detection>& of_a, const std::vector<Detection>& of_b) {
  const int64_t moved_before = moved_joints_;
  double largest = 0;
  for (const Detection& a : of_a) {
    if (model_->one_stage && a.score < model_->keep_score) continue;
    const Detection* b = model_->one_stage ? best_iou_match(of_b, a.box, 0) : of_b.data();
    for (const float distance : b != nullptr ? joint_distances(a, *b) : std::vector{INFINITY}) {
      largest = std::max<double>(largest, distance);
      sum_px_ += distance;
      report_.mean_keypoint_px = sum_px_ / static_cast<double>(++joints_);
      moved_joints_ += distance > plain_shift * std::max(a.crop.size.width, a.crop.size.height) ? 1 : 0;
    }
  }
  report_.keypoint_px = std::max(report_.keypoint_px, largest);
  return moved_joints_ == moved_before && largest <= tolerances_.pixels;
}

void Validator::add_frame(const cv::Mat& image, std::vector<Crop> crops) {
  const bool found = !crops.empty();
  if (!found) crops.push_back(model_->crop_of_frame(image));
  bool matched = true;
  for (const Crop& crop : crops) {
    std::vector<std::vector<Detection>> seen;
    for (size_t side = 0; side < 2; ++side) {
      Runner& runner = runners_[side];
      DeviceLock device_lock = engine_.lock_device(*backends_[side], cancel_);
      model_->fill_input(image, crop, runner.inputs[0]);
      runner.run([&](const StepInfo&) {
        options_.progress("Comparing", -1);
        device_lock.yield();
      });
      if (not_finite_.empty()) {
        const Backend& backend = *backends_[side];
        const std::string fault =
            explain_not_finite(model_->graph, backend, *runner.program, runner.inputs, runner.outputs);
        if (!fault.empty()) not_finite_ = fmt::format("on {}, {}", backend.name, fault);
      }
      seen.push_back(model_->read(runner.outputs, crop));
      model_->keep_meaningful(runner.outputs);
    }
    const Difference difference = compare_outputs(seen[0], seen[1]);
    if (!worst_input_ || difference.max_abs > report_.difference.max_abs) worst_input_ = runners_[0].inputs[0].clone();
    report_.difference.add(difference);
    matched &= compare_joints(seen[0], seen[1]) && tolerances_.judge(difference.max_abs) == Verdict::pass;
    const auto is_someone = [&](const Detection& person) { return person.score >= model_->start_score; };
    const bool held_someone = model_->one_stage ? std::ranges::any_of(seen[0], is_someone) : found;
    if (held_someone) ++report_.people;
    ++report_.crops;
  }
  ++report_.frames;
  report_.frames_matched += matched ? 1 : 0;
}

std::vector<LayerReport> Validator::compare_layers() {
  const Graph& graph = model_->graph;
  const std::vector<ValueId> of_a = backends_[0]->exposable(graph), of_b = backends_[1]->exposable(graph);
  std::vector<ValueId> shared;
  std::vector<LayerReport> layers;
  std::map<std::string, size_t> places;
  for (const Node& node : graph.nodes) {
    if (std::ranges::count(of_a, node.output) == 0 || std::ranges::count(of_b, node.output) == 0) continue;
    shared.push_back(node.output);
    places[graph.values[node.output].name] = layers.size();
    layers.push_back({graph.values[node.output].name});
  }

  std::array<std::vector<Tensor>, 2> values;
  for (size_t side = 0; side < 2; ++side) {
    options_.progress("Comparing layers", static_cast<double>(side) / 2);
    {
      DeviceLock device_lock = engine_.lock_device(*backends_[side], cancel_);
      double since = 0;
      for (const StepTime& step : time_steps(runners_[side], 1, device_lock)) {
        since += step.ms;
        if (!places.contains(step.step.name)) continue;
        layers[places[step.step.name]].ms[side] = since;
        since = 0;
      }
    }
    runners_[side].program.reset();
    Runner exposed(with_outputs(graph, shared), *backends_[side], options_);
    exposed.inputs = {worst_input_};
    DeviceLock device_lock = engine_.lock_device(*backends_[side], cancel_);
    exposed.run(device_lock);
    values[side] = exposed.outputs;
  }
  for (size_t i = 0; i < layers.size(); ++i) layers[i].difference = compare(values[0][i], values[1][i]);
  const std::vector<bool> tolerant = tolerates_infinity(graph);
  std::erase_if(layers, [&](const LayerReport& layer) {
    return layer.difference.not_finite > 0 && tolerant[shared[places.at(layer.name)]];
  });
  return layers;
}

Validation Validator::finish(bool with_layers) {
  if (with_layers && worst_input_) report_.layers = compare_layers();
  for (const LayerReport& layer : report_.layers) {
    if (not_finite_.empty() && layer.difference.not_finite > 0)
      not_finite_ = fmt::format("layer '{}' is NaN or infinite", layer.name);
  }
  if (2 * moved_joints_ > joints_)
    report_.fault = fmt::format("most joints moved by over {:g}% of their crop", 100 * plain_shift);
  if (report_.keypoint_px > tolerances_.pixels)
    report_.fault = fmt::format("a joint moved by over {:g} px", tolerances_.pixels);
  if (std::isfinite(tolerances_.pixels) && joints_ == 0) report_.fault = "no joint was seen, so no shift was checked";
  if (report_.crops == 0) report_.fault = "there was no frame to compare";
  if (!unused_.empty()) report_.fault = unused_ + ", so it was not checked";
  if (!not_finite_.empty()) report_.fault = not_finite_;
  report_.verdict = !report_.fault.empty() ? Verdict::fail : tolerances_.judge(report_.difference.max_abs);
  if (moved_joints_ > 0) report_.verdict = std::max(report_.verdict, Verdict::warn);
  if (report_.verdict == Verdict::pass) return report_;
  // If the early layers agree to float32's precision, the first that doesn't is the culprit. If not, one backend
  // rounds more coarsely throughout, and a failure's cause must stand out from that.
  const auto last_exact =
      std::ranges::find_if(report_.layers.rbegin(), report_.layers.rend(),
                           [](const LayerReport& layer) { return layer.difference.relative() <= float32_noise; });
  const bool coarse = report_.layers.rend() - last_exact <= 1;
  if (report_.verdict == Verdict::fail && coarse) report_.first_wrong = first_past(report_.layers, float16_noise);
  if (report_.first_wrong.empty()) report_.first_wrong = first_past(report_.layers, float32_noise);
  return report_;
}

Validation compare_backends(Engine& engine, const std::shared_ptr<const PoseModel>& model,
                            const std::array<std::string, 2>& backends, const cv::Mat& image, const Crop& crop,
                            const CancelToken& cancel) {
  const auto& find = engine.options.find_backend;
  const Progress progress = [&](const std::string&, double) { cancel.throw_if_cancelled(); };
  Validator validator(engine, model, find(backends[0]), find(backends[1]), {}, progress, cancel);
  validator.add_frame(image, {crop});
  return validator.finish(true);
}

}  // namespace posescope
