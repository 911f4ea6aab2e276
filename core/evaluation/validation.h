#pragma once

#include "inference/engine.h"
#include "tensor/compare.h"

namespace posescope {

enum class Verdict { pass, warn, fail };

std::string_view name_of(Verdict verdict);

/// On the largest absolute difference of what is judged.
struct Tolerances {
  double pass = 1e-3, warn = 1e-1;
  double most = INFINITY;    // fails, whatever those say
  double pixels = INFINITY;  // of the frame, for any seen joint

  Verdict judge(double max_abs) const {
    if (max_abs > most) return Verdict::fail;
    if (max_abs < pass) return Verdict::pass;
    return max_abs < warn ? Verdict::warn : Verdict::fail;
  }
};

struct LayerReport {
  std::string name;
  Difference difference;
  std::array<std::optional<double>, 2> ms;  // of A and B, since the layer before

  bool near_half_limit() const { return std::max(difference.largest_a, difference.largest_b) > largest_half / 2; }
};

struct Validation {
  Verdict verdict = Verdict::pass;
  Difference difference;
  std::string judged = "heatmaps";  // if the network gives nothing else, or else "outputs"
  double keypoint_px = 0, mean_keypoint_px = 0;
  std::string fault;  // why the comparison fails whatever the outputs' difference is, or ""
  int64_t frames = 0, frames_matched = 0, crops = 0;
  int64_t people = 0;  // the crops that held someone
  std::array<std::optional<double>, 2> reduced_share;
  std::vector<std::string> notes;   // on what share each backend reduces
  std::vector<LayerReport> layers;  // on the crop that differed most
  std::string first_wrong;          // "" if no layer stands out
};

/// Runs two backends on identical crops. It takes turns on their devices like any lane.
class Validator {
 public:
  Validator(Engine& engine, std::shared_ptr<const PoseModel> model, const Backend& a, const Backend& b,
            Tolerances tolerances = {}, Progress progress = ignore_progress, CancelToken cancel = {});

  /// With no crops, the whole frame is compared.
  void add_frame(const cv::Mat& image, std::vector<Crop> crops);

  /// Ends the comparison. The layers take one more compilation of each backend.
  Validation finish(bool with_layers);

 private:
  Difference compare_outputs(const std::vector<Detection>& of_a, const std::vector<Detection>& of_b);

  /// Returns whether they all stayed in place.
  bool compare_joints(const std::vector<Detection>& of_a, const std::vector<Detection>& of_b);
  std::vector<LayerReport> compare_layers();

  Engine& engine_;
  std::shared_ptr<const PoseModel> model_;
  std::array<const Backend*, 2> backends_;
  Tolerances tolerances_;
  CompileOptions options_;
  CancelToken cancel_;
  std::vector<Runner> runners_;
  Validation report_;
  Tensor worst_input_;
  std::string unused_;  // why one of the backends is not really checked, or ""
  double sum_px_ = 0;
  int64_t joints_ = 0, moved_joints_ = 0;
  std::string not_finite_;  // where a value first was, or ""
};

/// The work of the window's Compare: two backends on one crop, down to the layers.
Validation compare_backends(Engine& engine, const std::shared_ptr<const PoseModel>& model,
                            const std::array<std::string, 2>& backends, const cv::Mat& image, const Crop& crop,
                            const CancelToken& cancel);

}  // namespace posescope
