#pragma once

#include "evaluation/network_comparison.h"
#include "inference/pipeline.h"

namespace posescope {

enum class Verdict { pass, warn, fail };

std::string_view name_of(Verdict verdict);

/// These limits apply to the largest absolute difference of what is judged.
struct Tolerances {
  double pass = 1e-3, warn = 1e-1;
  double most = INFINITY;    // A larger difference fails, whatever the other two say.
  double pixels = INFINITY;  // No seen joint may move by more pixels of the frame.

  Verdict judge(double max_abs) const {
    if (max_abs > most) return Verdict::fail;
    if (max_abs < pass) return Verdict::pass;
    return max_abs < warn ? Verdict::warn : Verdict::fail;
  }
};

/// Holds how one network compared.
struct NetworkValidation {
  std::string name;
  Verdict verdict = Verdict::pass;
  Difference difference{};
  std::string fault{};                // This is why the comparison fails whatever the outputs' difference is, or "".
  std::vector<LayerReport> layers{};  // The layers are compared on the input that differed most.
  std::optional<Blame> blame{};       // There is none on a pass, or if no layer stands out.

  /// Says in a sentence where the error enters, or that no layer stands out. It is "" if there is nothing to explain.
  std::string finding() const;
};

struct Validation {
  Verdict verdict = Verdict::pass;  // This is the worst of all the networks'.
  NetworkValidation pose{"pose model"};
  std::vector<NetworkValidation> others;  // These are the networks of the detector and of the parts.
  /// This is "heatmaps" if the network gives nothing else, "scores" if two files' outputs differ in form, or "outputs".
  std::string judged = "heatmaps";
  double keypoint_px = 0, mean_keypoint_px = 0;
  int64_t frames = 0, frames_matched = 0, crops = 0;
  int64_t people = 0;  // This counts the crops that held someone.
  std::array<std::optional<double>, 2> reduced_share;
  bool could_not_differ = false;   // It then fails, though nothing was found wrong.
  std::vector<std::string> notes;  // These say what else bears on the figures.

  /// Returns the first network that has the worst verdict.
  const NetworkValidation& worst() const;
  /// Returns the cause of a failure that the pose model's difference doesn't explain, or "".
  std::string fault() const;
  /// Tells whether it failed only by the size of some raw output's difference, with no layer to blame.
  bool is_only_coarse() const { return verdict == Verdict::fail && fault().empty() && !pose.blame; }
};

/// One side of a comparison is a model on a backend.
struct ComparedLane {
  std::shared_ptr<const PoseModel> model;
  const Backend* backend;
};

/// Returns why two models can't be files of one network, or "".
std::string why_not_one_network(const PoseModel& a, const PoseModel& b);
/// Tells whether two models also share many layers by name, as an original and its converted copy do.
bool share_layers(const PoseModel& a, const PoseModel& b);

/// Runs two lanes on identical crops.
class Validator {
 public:
  Validator(ComparisonContext context, std::array<ComparedLane, 2> lanes, Tolerances tolerances = {});

  /// Returns the people whom `finder` sees. Its detector and parts are later compared on the inputs that they took.
  std::vector<Detection> find_people(Pipeline& finder, const Frame& frame, SourceKind kind);
  /// With no crops, the whole frame is compared.
  void add_frame(const cv::Mat& image, std::vector<Crop> crops);
  /// Ends the comparison. The layers take one more compilation of each backend.
  Validation finish(bool with_layers);

 private:
  struct OtherNetwork {
    std::string role;
    Graph graph;
    std::shared_ptr<const Detector> detector;  // This is set if the network is a detector's.
    std::vector<Tensor> inputs{};
  };

  Difference compare_outputs(const std::vector<Detection>& of_a, const std::vector<Detection>& of_b);
  Difference compare_scores(const std::vector<Detection>& of_a, const std::vector<Detection>& of_b) const;
  /// Compares the joints, and returns whether they all stayed in place.
  bool compare_joints(const std::vector<Detection>& of_a, const std::vector<Detection>& of_b);
  NetworkValidation compare_other(const OtherNetwork& other, bool with_layers) const;
  std::string pose_fault() const;

  ComparisonContext context_;
  std::array<ComparedLane, 2> lanes_;
  Tolerances tolerances_;
  NetworkComparison pose_;
  std::vector<OtherNetwork> others_;
  Validation report_;
  std::string unused_;  // This is why one of the backends is not really checked, or "".
  double sum_px_ = 0;
  int64_t joints_ = 0, moved_joints_ = 0;
};

}  // namespace posescope
