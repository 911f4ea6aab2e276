#include "evaluation/evaluation.h"

#include <algorithm>

#include "base/error.h"

namespace posescope {
namespace {

/// Returns even the faint poses in the outputs that a one-stage lane has just given for this picture. As in
/// Ultralytics' validation, a joint that lies outside the picture is moved to its edge.
std::vector<Pose> all_poses(Lane& lane, const cv::Mat& image) {
  const std::vector<Detection> found = lane.model->read_all(lane.pose().outputs, lane.model->crop_of_frame(image));
  std::vector<Pose> poses(found.begin(), found.end());
  const cv::Size2f size(image.size());
  for (Pose& pose : poses) {
    for (Keypoint& joint : pose.keypoints)
      joint.at = {std::clamp(joint.at.x, 0.0F, size.width), std::clamp(joint.at.y, 0.0F, size.height)};
  }
  return poses;
}

}  // namespace

Evaluation::Evaluation(Engine& engine, const std::vector<LaneSpec>& specs, const Labels& labels,
                       EvaluationOptions options, const Progress& progress)
    : engine_(engine), options_(std::move(options)) {
  engine.check_names(specs);
  for (const LaneSpec& spec : specs) {
    lanes_.push_back({engine.borrow(spec, !options_.labelled_boxes, progress)});
    const PoseModel& model = *lanes_.back().lane->model;
    model.require_joints();
    if (model.one_stage && !options_.labelled_boxes && options_.pose.tracking.max_people == 0)
      lanes_.back().with_faint_poses.emplace();
    for (const int joint : labels.joints) {
      if (model.skeleton->find(static_cast<Joint>(joint)) < 0)
        fail("{} has no joint {}, which the labels have", model.name, coco_joints()[joint]);
    }
  }
}

Accuracy Evaluation::EvalLane::accuracy() const {
  Accuracy all = evaluator.accuracy();
  if (!with_faint_poses) return all;
  const Accuracy ranked = with_faint_poses->accuracy();
  all.ap = ranked.ap;
  all.ap50 = ranked.ap50;
  all.ap75 = ranked.ap75;
  all.ar = ranked.ar;
  return all;
}

std::vector<Pose> Evaluation::estimate(EvalLane& eval_lane, const cv::Mat& image, const TrackerOptions& tracking) {
  const auto once = [&] {
    Round round{{.image = image, .still = true}, {tracking, options_.pose.smooth}};
    LaneState state{eval_lane.lane};
    DeviceLock device_lock = engine_.lock_device(eval_lane.lane->backend);
    return Scene().process(round, state, device_lock);
  };
  if (eval_lane.frame_ms.empty()) once();  // The first run only warms the lane up.
  Result result = once();
  eval_lane.frame_ms.push_back(result.ms.total);
  if (result.ms.passes > 0) eval_lane.network_ms.push_back(result.ms.network / result.ms.passes);
  round_as_saved(result);
  return {result.people.begin(), result.people.end()};
}

void Evaluation::add(const LabelledPicture& picture, const cv::Mat& image) {
  TrackerOptions tracking = options_.pose.tracking;
  for (const LabelledPerson& person : picture.people) {
    if (options_.labelled_boxes && person.counts && !person.box.empty()) tracking.boxes.push_back(person.box);
  }
  const bool blank = image.empty() || (options_.labelled_boxes && tracking.boxes.empty());
  WorstImage scored{0, &picture};
  for (EvalLane& eval_lane : lanes_) {
    scored.poses.push_back(blank ? std::vector<Pose>() : estimate(eval_lane, image, tracking));
    scored.loss += eval_lane.evaluator.add(picture, scored.poses.back());
    if (eval_lane.with_faint_poses)
      eval_lane.with_faint_poses->add(picture, blank ? std::vector<Pose>() : all_poses(*eval_lane.lane, image));
  }
  if (image.empty() || scored.loss == 0) return;
  const auto place = std::ranges::upper_bound(worst_, scored.loss, std::greater(), &WorstImage::loss);
  worst_.insert(place, std::move(scored));
  if (worst_.size() > options_.worst) worst_.pop_back();
}

}  // namespace posescope
