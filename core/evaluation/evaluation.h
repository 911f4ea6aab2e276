#pragma once

#include "evaluation/coco_evaluator.h"
#include "inference/engine.h"
#include "inference/scene.h"

namespace posescope {

struct EvaluationOptions {
  PoseOptions pose;
  bool labelled_boxes = false;  // The labels' boxes then replace each lane's search.
  size_t worst = 0;             // This many of the worst pictures are remembered.
};

/// Scores lanes on labelled pictures, each with its own search. It holds one picture at a time.
class Evaluation {
 public:
  struct EvalLane {
    std::shared_ptr<Lane> lane;
    CocoEvaluator evaluator;
    std::vector<double> network_ms, frame_ms;  // These are the times of one pass, and of one picture.

    /// This also scores a one-stage model's faint poses. The usual protocol ranks those for its AP, though no user is
    /// shown them.
    std::optional<CocoEvaluator> with_faint_poses{};

    Accuracy accuracy() const;
    std::vector<double> resampled_aps() const {
      return (with_faint_poses ? *with_faint_poses : evaluator).resampled_aps();
    }
  };

  struct WorstImage {
    double loss;  // The loss is summed over all lanes.
    const LabelledPicture* picture;
    std::vector<std::vector<Pose>> poses;  // Each lane has a list.
  };

  Evaluation(Engine& engine, const std::vector<LaneSpec>& specs, const Labels& labels, EvaluationOptions options,
             const Progress& progress);

  /// The lanes take turns, so that they meet the same heat. Everybody is missed in an empty image.
  void add(const LabelledPicture& picture, const cv::Mat& image);

  const std::vector<EvalLane>& lanes() const { return lanes_; }

  /// Returns the pictures with the highest loss, the worst first.
  const std::vector<WorstImage>& worst() const { return worst_; }

 private:
  std::vector<Pose> estimate(EvalLane& eval_lane, const cv::Mat& image, const TrackerOptions& tracking);

  Engine& engine_;
  EvaluationOptions options_;
  std::vector<EvalLane> lanes_;
  std::vector<WorstImage> worst_;
};

}  // namespace posescope
