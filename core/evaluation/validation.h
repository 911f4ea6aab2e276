#pragma once

#include "inference/engine.h"
#include "tensor/compare.h"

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

struct LayerReport {
  std::string name;
  Difference difference;
  std::array<std::optional<double>, 2> ms;  // These are the times of A and B since the layer before.

  bool near_half_limit() const { return std::max(difference.largest_a, difference.largest_b) > largest_half / 2; }
};

struct Validation {
  Verdict verdict = Verdict::pass;
  Difference difference;
  std::string judged = "heatmaps";  // This is "outputs" unless the network gives only heatmaps.
  double keypoint_px = 0, mean_keypoint_px = 0;
  std::string fault;  // This is why the comparison fails whatever the outputs' difference is, or "".
  int64_t frames = 0, frames_matched = 0, crops = 0;
  int64_t people = 0;  // This counts the crops that held someone.
  std::array<std::optional<double>, 2> reduced_share;
  std::vector<std::string> notes;   // These say what share of the work each backend reduces.
  std::vector<LayerReport> layers;  // The layers are compared on the crop that differed most.
  std::string first_wrong;          // This is "" if no layer stands out.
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

  /// Compares the joints, and returns whether they all stayed in place.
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
  std::string unused_;  // This is why one of the backends is not really checked, or "".
  double sum_px_ = 0;
  int64_t joints_ = 0, moved_joints_ = 0;
  std::string not_finite_;  // This says where a value first was not finite, or is "".
};

/// Does the work of the window's Compare: it runs two backends on one crop, and compares them down to the layers.
Validation compare_backends(Engine& engine, const std::shared_ptr<const PoseModel>& model,
                            const std::array<std::string, 2>& backends, const cv::Mat& image, const Crop& crop,
                            const CancelToken& cancel);

}  // namespace posescope
