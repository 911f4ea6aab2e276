#include "evaluation/validation.h"

#include <algorithm>

#include "base/error.h"
#include "base/input_file.h"
#include "base/limits.h"
#include "base/scope_exit.h"
#include "graph/rewrites.h"
#include "pose/pose_nms.h"

namespace posescope {
namespace {

/// The detector and the parts run many times a frame, and are compared on only this many of their inputs.
constexpr size_t most_other_inputs = 3;
// A joint has plainly moved past this share of the crop's longer side. Rounding may tip one joint to another peak,
// however far, but never moves most.
constexpr float plain_shift = 0.005F;

/// Returns the person's score and each joint's, which decide what is seen.
Tensor scores_of(const Detection& person) {
  std::vector<float> scores{person.score};
  for (const Keypoint& joint : person.keypoints) scores.push_back(joint.score);
  return Tensor::of({std::ssize(scores)}, scores);
}

/// Tells whether two models' outputs hold the same numbers in the same places.
bool have_one_form(const PoseModel& a, const PoseModel& b) {
  const auto form_of = [](const PoseModel& model) {
    std::vector<std::string> form;
    for (const Port& port : model.graph.ports(Direction::output)) form.push_back(to_string(port.shape));
    for (const InputSetting& setting : model.input_settings) {
      if (setting.key == "boxes" || (setting.key == "unit" && setting.value.find("fraction") != std::string::npos))
        form.push_back(setting.value);
    }
    return form;
  };
  return form_of(a) == form_of(b);
}

bool are_one_file(const PoseModel& a, const PoseModel& b) {
  const fs::path one = ModelSpec(a.name).name, other = ModelSpec(b.name).name;
  std::error_code absent;
  if (one == other || fs::equivalent(one, other, absent)) return true;
  return fs::is_regular_file(one, absent) && fs::is_regular_file(other, absent) &&
         read_file(one, limits::file_bytes).view == read_file(other, limits::file_bytes).view;
}

void judge(NetworkValidation& network, LayerComparison comparison, const Tolerances& tolerances, Verdict least) {
  network.verdict =
      std::max(least, network.fault.empty() ? tolerances.judge(network.difference.max_abs) : Verdict::fail);
  network.layers = std::move(comparison.layers);
  if (network.verdict != Verdict::pass) network.blame = std::move(comparison.blame);
}

}  // namespace

std::string_view name_of(Verdict verdict) {
  if (verdict == Verdict::pass) return "pass";
  return verdict == Verdict::warn ? "warn" : "fail";
}

std::string NetworkValidation::finding() const {
  if (blame) {
    const std::string others = blame->equals > 0 ? fmt::format(", and about as much at {} more", blame->equals) : "";
    return fmt::format("The error enters at {}{}. It looks like {}.", blame->layer, others, blame->explanation);
  }
  if (verdict == Verdict::pass || layers.empty() || difference.max_abs == 0) return "";
  const auto differs = [&](const LayerReport& layer) {
    return 10 * layer.difference.relative() > difference.relative();
  };
  if (std::ranges::none_of(layers, differs)) {
    return "Layer by layer the two agree, so the difference arises only where the network runs whole: in how a runtime "
           "reads the file, or fuses its layers.";
  }
  if (const auto count = std::ranges::count(layers, true, &LayerReport::reduced); count > 0) {
    return fmt::format("No layer stands out: the error is the rounding of the {} in reduced precision.",
                       count == 1 ? "one layer" : fmt::format("{} layers", count));
  }
  return "No layer stands out: the error is spread over the network, as rounding is.";
}

const NetworkValidation& Validation::worst() const {
  return pose.verdict == verdict ? pose : *std::ranges::find(others, verdict, &NetworkValidation::verdict);
}

std::string Validation::fault() const {
  const NetworkValidation& network = worst();
  if (&network == &pose || network.verdict != Verdict::fail) return pose.fault;
  return fmt::format("the {}: {}", network.name, network.fault.empty() ? "its outputs differ too much" : network.fault);
}

std::string why_not_one_network(const PoseModel& a, const PoseModel& b) {
  const cv::Size size_a = picture_size(a.graph), size_b = picture_size(b.graph);
  if (size_a != size_b)
    return fmt::format("one takes {}×{} and the other {}×{}", size_a.width, size_a.height, size_b.width, size_b.height);
  if (a.one_stage != b.one_stage || a.output_names != b.output_names) return "they are of different kinds";
  return a.skeleton->joints != b.skeleton->joints ? "they give different joints" : "";
}

bool share_layers(const PoseModel& a, const PoseModel& b) {
  if (!why_not_one_network(a, b).empty()) return false;
  const Backend* plain = &find_backend("reference");
  return 4 * match_layers({&a.graph, &b.graph}, {plain, plain}).size() >=
         std::min(a.graph.nodes.size(), b.graph.nodes.size());
}

Validator::Validator(ComparisonContext context, std::array<ComparedLane, 2> lanes, Tolerances tolerances)
    : context_(std::move(context)),
      lanes_(std::move(lanes)),
      tolerances_(tolerances),
      pose_(context_, {&lanes_[0].model->graph, &lanes_[1].model->graph}, {lanes_[0].backend, lanes_[1].backend}) {
  if (const std::string why = why_not_one_network(*lanes_[0].model, *lanes_[1].model); !why.empty())
    fail("{} and {} are not two files of one network: {}. eval compares any two models", lanes_[0].model->name,
         lanes_[1].model->name, why);
  for (size_t side = 0; side < 2; ++side) {
    const Backend& backend = *lanes_[side].backend;
    const Program& program = *pose_.runners[side].program;
    if (unused_.empty()) unused_ = why_unused(backend, program);
    report_.reduced_share[side] = program.reduced_share();
    if (program.reduced_share() || !program.caveat().empty())
      report_.notes.push_back(backend.name + ": " + caveat_of(backend, program));
  }
  if (lanes_[0].backend != lanes_[1].backend && rounds(lanes_[0].model->graph) && rounds(lanes_[1].model->graph))
    report_.notes.emplace_back(
        "both lanes round to integers, so the least difference tips some values by a whole step, and that grows");
}

std::vector<Detection> Validator::find_people(Pipeline& finder, const Frame& frame, SourceKind kind) {
  Lane& lane = finder.lane(0);
  const ScopeExit stop_watching([&] { lane.watch = nullptr; });
  lane.watch = [&](const Graph& graph, const Tensor& input) {
    const std::string role = lane.role_of(graph);
    auto other = std::ranges::find(others_, role, &OtherNetwork::role);
    const bool searches = lane.detector && std::ranges::count(lane.detector->networks(), &graph) > 0;
    if (other == others_.end()) other = others_.insert(other, {role, graph, searches ? lane.detector : nullptr});
    if (other->inputs.size() < most_other_inputs) other->inputs.push_back(input.clone());
  };
  return finder.process(frame, kind, context_.cancel)[0].people;
}

/// A person whom only one side sees has a score of 0 on the other.
Difference Validator::compare_scores(const std::vector<Detection>& of_a, const std::vector<Detection>& of_b) const {
  if (!lanes_[0].model->one_stage) return compare(scores_of(of_a[0]), scores_of(of_b[0]), tolerances_.pass);
  std::vector<float> a{0}, b{0};
  const auto add = [&](const auto& own, const auto& others, std::vector<float>& own_scores,
                       std::vector<float>& other_scores) {
    for (const Detection& person : own) {
      if (person.score < lanes_[0].model->clear_score()) continue;
      const Detection* twin = best_iou_match(others, person.box, 0);
      own_scores.push_back(person.score);
      other_scores.push_back(twin != nullptr ? twin->score : 0);
    }
  };
  add(of_a, of_b, a, b);
  add(of_b, of_a, b, a);
  return compare(Tensor::of({std::ssize(a)}, a), Tensor::of({std::ssize(b)}, b), tolerances_.pass);
}

Difference Validator::compare_outputs(const std::vector<Detection>& of_a, const std::vector<Detection>& of_b) {
  const PoseModel& model = *lanes_[0].model;
  if (!have_one_form(model, *lanes_[1].model)) {
    report_.judged = "scores";
    return compare_scores(of_a, of_b);
  }
  Difference all;
  bool has_heatmaps = false;
  for (size_t i = 0; i < model.graph.outputs.size(); ++i) {
    if (!model.one_stage && model.output_names[i] == "heatmaps") {
      all.add(compare(of_a[0].heatmaps.probabilities(), of_b[0].heatmaps.probabilities(), tolerances_.pass));
      has_heatmaps = true;
      continue;
    }
    report_.judged = "outputs";
    all.add(pose_.compare_output(i, tolerances_.pass));
  }
  // Scores that share a tensor with coordinates are tiny beside its largest value.
  if (report_.judged == "outputs" && (has_heatmaps || model.one_stage)) all.add(compare_scores(of_a, of_b));
  return all;
}

bool Validator::compare_joints(const std::vector<Detection>& of_a, const std::vector<Detection>& of_b) {
  const PoseModel& model = *lanes_[0].model;
  const int64_t moved_before = moved_joints_;
  double largest = 0;
  for (const Detection& a : of_a) {
    if (model.one_stage && a.score < model.keep_score) continue;
    const Detection* b = model.one_stage ? best_iou_match(of_b, a.box, 0) : of_b.data();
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
  const PoseModel& first = *lanes_[0].model;
  const bool found = !crops.empty();
  if (!found) crops.push_back(first.crop_of_frame(image));
  bool matched = true;
  for (const Crop& crop : crops) {
    std::vector<std::vector<Detection>> seen;
    for (size_t side = 0; side < 2; ++side) {
      const PoseModel& model = *lanes_[side].model;
      const Runner& runner = pose_.runners[side];
      model.fill_input(image, crop, runner.inputs[0]);
      pose_.run(side);
      seen.push_back(model.read(runner.outputs, crop));
      model.keep_meaningful(runner.outputs);
    }
    const Difference difference = compare_outputs(seen[0], seen[1]);
    pose_.note(difference.max_abs);
    report_.pose.difference.add(difference);
    matched &= compare_joints(seen[0], seen[1]) && tolerances_.judge(difference.max_abs) == Verdict::pass;
    const auto is_someone = [&](const Detection& person) { return person.score >= first.start_score; };
    const bool held_someone = first.one_stage ? std::ranges::any_of(seen[0], is_someone) : found;
    if (held_someone) ++report_.people;
    ++report_.crops;
  }
  ++report_.frames;
  report_.frames_matched += matched ? 1 : 0;
}

NetworkValidation Validator::compare_other(const OtherNetwork& other, bool with_layers) const {
  NetworkComparison comparison(context_, {&other.graph, &other.graph}, {lanes_[0].backend, lanes_[1].backend});
  NetworkValidation network{other.role};
  for (const Tensor& input : other.inputs) {
    for (size_t side = 0; side < 2; ++side) {
      copy(input, comparison.runners[side].inputs[0]);
      comparison.run(side);
      if (other.detector) other.detector->keep_meaningful(comparison.runners[side].outputs);
    }
    Difference difference;
    for (size_t i = 0; i < other.graph.outputs.size(); ++i)
      difference.add(comparison.compare_output(i, tolerances_.pass));
    comparison.note(difference.max_abs);
    network.difference.add(difference);
  }
  LayerComparison layers = with_layers ? comparison.finish() : LayerComparison();
  network.fault = comparison.not_finite;
  judge(network, std::move(layers), tolerances_, Verdict::pass);
  return network;
}

std::string Validator::pose_fault() const {
  if (!pose_.not_finite.empty()) return pose_.not_finite;
  if (!unused_.empty()) return unused_ + ", so it was not checked";
  if (report_.crops == 0) return "there was no frame to compare";
  if (std::isfinite(tolerances_.pixels) && joints_ == 0) return "no joint was seen, so no shift was checked";
  if (report_.keypoint_px > tolerances_.pixels) return fmt::format("a joint moved by over {:g} px", tolerances_.pixels);
  if (2 * moved_joints_ <= joints_) return "";
  if (std::isinf(report_.keypoint_px)) return "one lane misses people whom the other sees";
  return fmt::format("most joints moved by over {:g}% of their crop", 100 * plain_shift);
}

Validation Validator::finish(bool with_layers) {
  LayerComparison layers = with_layers ? pose_.finish() : LayerComparison();
  const PoseModel &a = *lanes_[0].model, &b = *lanes_[1].model;
  if (&a != &b && with_layers && !share_layers(a, b)) {
    // With only the outputs in common, all the error would seem to enter there.
    layers = {};
    report_.notes.emplace_back("the two files share too few names for their layers to be compared");
  }
  const bool are_equal = report_.crops > 0 && report_.pose.difference.max_abs == 0 && report_.keypoint_px == 0;
  if (are_equal && lanes_[0].backend->name == lanes_[1].backend->name && are_one_file(a, b))
    unused_ = "both sides are one network on one backend";
  report_.could_not_differ = !unused_.empty();
  report_.pose.fault = pose_fault();
  judge(report_.pose, std::move(layers), tolerances_, moved_joints_ > 0 ? Verdict::warn : Verdict::pass);
  report_.verdict = report_.pose.verdict;
  if (lanes_[0].backend == lanes_[1].backend) return report_;  // The other networks would only meet themselves.
  std::ranges::sort(others_, {}, &OtherNetwork::role);
  for (const OtherNetwork& other : others_)
    report_.verdict = std::max(report_.verdict, report_.others.emplace_back(compare_other(other, with_layers)).verdict);
  return report_;
}

}  // namespace posescope
