#include "models/proof.h"

#include <algorithm>

#include "backends/backend.h"
#include "base/error.h"
#include "graph/rewrites.h"
#include "models/decoders/box_model.h"
#include "models/known_picture.h"

namespace posescope {
namespace {

constexpr float ample_fit = 0.8F;  // With this much over all the views, no other settings are tried.
/// Other settings must do this many times better than the usual ones, since many networks do fairly well with any.
constexpr float clear_gain = 1.1F;

/// These are the usual means and deviations: ImageNet's, 0 to 1, -1 to 1, plain levels, and Caffe's.
std::vector<std::pair<std::string, std::string>> usual_scalings(bool bgr) {
  const char* mean = bgr ? "103.53/116.28/123.675" : "123.675/116.28/103.53";
  return {{mean, bgr ? "57.375/57.12/58.395" : "58.395/57.12/57.375"},
          {"0", "255"},
          {"127.5", "127.5"},
          {"0", "1"},
          {mean, "1"}};
}

using Settings = std::vector<InputSetting>;

const InputSetting* find_setting(const Settings& settings, std::string_view key) {
  const auto found = std::ranges::find(settings, key, &InputSetting::key);
  return found != settings.end() ? &*found : nullptr;
}

bool is_assumed(const Settings& settings, std::string_view key) {
  const InputSetting* setting = find_setting(settings, key);
  return setting != nullptr && setting->assumed;
}

Settings with_value(Settings settings, std::string_view key, const std::string& value) {
  for (InputSetting& setting : settings) {
    if (setting.key != key || setting.value == value) continue;
    setting.value = value;
    setting.found = true;
  }
  return settings;
}

/// Returns every other usual way to give the pixels, as far as nobody has stated it.
std::vector<Settings> alternatives_to(const Settings& usual) {
  std::vector<Settings> all;
  if (find_setting(usual, "order") == nullptr) return all;
  for (const std::string order : {"rgb", "bgr"}) {
    if (!is_assumed(usual, "order") && order != find_setting(usual, "order")->value) continue;
    const Settings ordered = with_value(usual, "order", order);
    if (!is_assumed(usual, "mean") || !is_assumed(usual, "std")) {
      all.push_back(ordered);
      continue;
    }
    for (const auto& [mean, deviation] : usual_scalings(order == "bgr"))
      all.push_back(with_value(with_value(ordered, "mean", mean), "std", deviation));
  }
  std::erase_if(all, [](const Settings& other) { return std::ranges::none_of(other, &InputSetting::found); });
  return all;
}

float joint_fit(const Keypoint& joint, Point known, float reach) {
  const float distance = static_cast<float>(cv::norm(joint.at - known)) / reach;
  const float fit = std::clamp(joint.score, 0.0F, 1.0F) * std::exp(-distance * distance / 2);
  return std::isnan(fit) ? 0 : fit;
}

const PoseModel* with_joints(const Model& model) { return dynamic_cast<const PoseModel*>(&model); }

bool has_named_joints(const Model& model) {
  return with_joints(model) != nullptr && with_joints(model)->skeleton->find(Joint::left_knee) >= 0;
}

bool is_for_people(const Model& model) {
  return with_joints(model) == nullptr || with_joints(model)->skeleton->is_human_body;
}

float named_fit(const Pose& person, const Pose& known) {
  std::vector<float> fits;
  for (size_t i = 0; i < coco_count; ++i) {
    if (const Keypoint* joint = person.joint(static_cast<Joint>(i)))
      fits.push_back(joint_fit(*joint, known.keypoints[i].at, 0.05F * known.box.height));
  }
  return static_cast<float>(cv::mean(fits)[0]);
}

/// Runs models that share one graph on the known picture.
class Trials {
 public:
  Trials(const Graph& graph, const KnownPicture& known, const Progress& progress)
      : known_(known),
        progress_(progress),
        program_(find_backend("cpu").compile(graph, {usable_threads(4), progress})),
        inputs_(tensors_for(program_->inputs())),
        outputs_(tensors_for(program_->outputs())) {}

  /// Holds a model, and how well it does on the plain picture and over all the views.
  struct Trial {
    std::shared_ptr<Model> model;
    float plain = 0, overall = 0;
    float unnamed = 0;  // This is its fit on the plain picture if the joints' names are ignored.
  };

  /// Makes the model with what a run tells of its settings, and tries it on the plain picture.
  Trial try_plain(const MakeModel& make, Settings settings) {
    Trial trial{make(settings)};
    const Crop crop = run(*trial.model, known_.views[0]);
    const ModelSettings measured = trial.model->measure(outputs_, crop);
    for (const auto& [key, value] : measured) {
      const InputSetting* setting = find_setting(settings, key);
      if (setting != nullptr && setting->value == "auto") settings = with_value(settings, key, value);
    }
    if (!measured.empty()) trial.model = make(settings);
    trial.plain = fit_of(*trial.model, crop, has_named_joints(*trial.model));
    trial.unnamed = fit_of(*trial.model, crop, false);
    return trial;
  }

  void try_all_views(Trial& trial) {
    if (trial.plain < least_fit) return;
    float sum = trial.plain;
    for (const cv::Mat& view : std::span(known_.views).subspan(1))
      sum += fit_of(*trial.model, run(*trial.model, view), has_named_joints(*trial.model));
    trial.overall = sum / static_cast<float>(known_.views.size());
  }

  /// Returns the trial of the usual settings, unless that of others is clearly better.
  Trial best_trial(const MakeModel& make, const Settings& settings) {
    Trial usual = try_plain(make, settings);
    const std::vector<Settings> others = alternatives_to(settings);
    if (others.empty() || !is_for_people(*usual.model)) return usual;
    try_all_views(usual);
    if (usual.overall >= ample_fit) return usual;
    Trial best = usual;
    for (const Settings& other : others) {
      Trial trial = try_plain(make, other);
      try_all_views(trial);
      if (trial.overall > std::max(best.overall, clear_gain * usual.overall)) best = trial;
    }
    return best;
  }

 private:
  Crop run_through(const Model& model, const cv::Mat& image, const Crop& crop) {
    progress_("Trying it on a known picture", -1);
    model.fill_input(image, crop, inputs_[0]);
    program_->run(inputs_, outputs_);
    return crop;
  }

  /// Leaves the outputs for the known person, and returns their crop.
  Crop run(const Model& model, const cv::Mat& image) {
    const PoseModel* poses = with_joints(model);
    const bool top_down = poses != nullptr && !poses->one_stage;
    const Box& box = known_.person.box;
    const Crop crop = run_through(model, image, model.crop_around(top_down ? box : expanded(box, 70)));
    if (!top_down || !poses->places_own_crop) return crop;
    return run_through(model, image, poses->read(outputs_, crop).at(0).next_crop);
  }

  float fit_of(const Model& model, const Crop& crop, bool by_name) const {
    float best = 0;
    if (const auto* finder = dynamic_cast<const BoxModel*>(&model)) {
      for (const ScoredBox& hit : finder->boxes(model.by_name(outputs_), crop, model.keep_score)) {
        if (iou(hit.box, known_.person.box) > 0.5F) best = std::max(best, std::min(hit.score, 1.0F));
      }
      return best;
    }
    for (const Detection& person : with_joints(model)->read(outputs_, crop)) {
      float fit = (by_name ? named_fit : unnamed_fit)(person, known_.person);
      if (!with_joints(model)->one_stage) return fit;
      // A small one-stage model takes the man's front for his back now and then, whatever the settings.
      if (by_name) fit = std::max(fit, named_fit(with_sides_exchanged(person), known_.person));
      best = std::max(best, fit * std::min(person.score, 1.0F));
    }
    return best;
  }

  const KnownPicture& known_;
  const Progress& progress_;
  std::unique_ptr<Program> program_;
  std::vector<Tensor> inputs_, outputs_;
};

std::string likely_cause(const Trials::Trial& trial, const Settings& settings) {
  const PoseModel* poses = with_joints(*trial.model);
  if (poses != nullptr && !has_named_joints(*poses)) {
    return fmt::format("Its output was taken for {} joints, but it may be a detector, or not be made for people",
                       poses->skeleton->joints.size());
  }
  if (poses != nullptr && trial.unnamed >= least_fit)
    return "It sees someone, but its joints may be of another skeleton, which :skeleton= names";
  const std::string others = "untrained or not made for people";
  if (find_setting(settings, "order") == nullptr) return "It may be " + others;
  const auto is_open = [&](const char* key) { return is_assumed(settings, key); };
  if (std::ranges::all_of(std::array{"order", "mean", "std"}, is_open))
    return "No usual order or scaling of the pixels helps, so it may be " + others;
  return "It may be " + others + ", or its stated settings may be wrong";
}

}  // namespace

float unnamed_fit(const Pose& person, const Pose& known) {
  std::vector<float> of_person(person.keypoints.size()), of_known(known.keypoints.size());
  for (size_t i = 0; i < of_person.size(); ++i) {
    for (size_t k = 0; k < of_known.size(); ++k) {
      const float fit = joint_fit(person.keypoints[i], known.keypoints[k].at, 0.08F * known.box.height);
      of_person[i] = std::max(of_person[i], fit);
      of_known[k] = std::max(of_known[k], fit);
    }
  }
  of_known.erase(of_known.begin(), of_known.begin() + head_joints.size());
  return static_cast<float>(std::min(cv::mean(of_person)[0], cv::mean(of_known)[0]));
}

std::shared_ptr<Model> proven_model(const MakeModel& make, const Settings& settings, const Progress& progress) {
  const Graph graph = make(settings)->graph;
  const KnownPicture known = read_known_picture();
  const Trials::Trial trial = Trials(graph, known, progress).best_trial(make, settings);
  Model& model = *trial.model;
  const std::string missed = "it misses the person in a known picture, so its results can't be trusted. ";

  if (!is_for_people(model)) {
    model.proof.finding = "it was not tried on the known picture, which shows no hand or animal";
  } else if (trial.plain >= least_fit) {
    model.proof = {Proof::Outcome::passed};
  } else if (rounds(graph) &&
             Trials(without_rounding(graph), known, progress).best_trial(make, settings).plain >= least_fit) {
    model.proof = {Proof::Outcome::failed,
                   missed + "Its quantization is too coarse: it works in float, with :precision=float"};
  } else {
    model.proof = {Proof::Outcome::failed, missed + likely_cause(trial, settings)};
  }
  return trial.model;
}

}  // namespace posescope
