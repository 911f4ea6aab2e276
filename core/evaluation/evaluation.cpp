#include "evaluation/evaluation.h"

#include <algorithm>

#include "base/error.h"

namespace posescope {
namespace {

/// From the outputs that a one-stage lane has just given for this picture. As in Ultralytics' validation, a joint that
/// lies outside it is moved to its edge.
std::vector<Person> all_poses(Lane& lane, const cv::Mat& image) {
  std::vector<Person> poses = lane.model->read_all(lane.pose().outputs, lane.model->crop_of_frame(image));
  const cv::Size2f size(image.size());
  for (Person& pose : poses) {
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
    entrants_.push_back({engine.borrow(spec, !options_.labelled_boxes, progress)});
    const PoseModel& model = *entrants_.back().lane->model;
    model.require_joints();
    if (model.one_stage && !options_.labelled_boxes && options_.pose.tracking.max_people == 0)
      entrants_.back().with_faint_poses.emplace();
    for (const int joint : labels.joints) {
      if (model.skeleton->find(coco_joints()[joint]) < 0)
        fail("{} has no joint {}, which the labels have", model.name, coco_joints()[joint]);
    }
  }
}

Accuracy Evaluation::Entrant::accuracy() const {
  Accuracy all = scorer.accuracy();
  if (!with_faint_poses) return all;
  const Accuracy ranked = with_faint_poses->accuracy();
  std::tie(all.ap, all.ap50, all.ap75, all.ar) = std::tie(ranked.ap, ranked.ap50, ranked.ap75, ranked.ar);
  return all;
}

std::vector<Person> Evaluation::look(Entrant& entrant, const cv::Mat& image, const TrackerOptions& tracking) {
  const auto once = [&] {
    Moment moment{{.image = image, .still = true}};
    ActiveLane active{entrant.lane};
    Tracking anew{Tracker(tracking)};
    Turn turn = engine_.take_turn(entrant.lane->backend);
    return step(moment, active, anew, options_.pose.smooth, turn);
  };
  if (entrant.frame_ms.empty()) once();  // to warm up
  Result result = once();
  entrant.frame_ms.push_back(result.ms.total);
  if (result.ms.passes > 0) entrant.network_ms.push_back(result.ms.network / result.ms.passes);
  round_as_saved(result);
  for (Person& person : result.people) person.heatmaps = {};
  return std::move(result.people);
}

void Evaluation::add(const LabelledPicture& picture, const cv::Mat& image) {
  TrackerOptions tracking = options_.pose.tracking;
  for (const LabelledPerson& person : picture.people) {
    if (options_.labelled_boxes && person.counts && !person.box.empty()) tracking.boxes.push_back(person.box);
  }
  const bool blank = image.empty() || (options_.labelled_boxes && tracking.boxes.empty());
  Poor poor{0, &picture};
  for (Entrant& entrant : entrants_) {
    poor.poses.push_back(blank ? std::vector<Person>() : look(entrant, image, tracking));
    poor.loss += entrant.scorer.add(picture, poor.poses.back());
    if (entrant.with_faint_poses)
      entrant.with_faint_poses->add(picture, blank ? std::vector<Person>() : all_poses(*entrant.lane, image));
  }
  if (image.empty() || poor.loss == 0) return;
  const auto place = std::ranges::upper_bound(worst_, poor.loss, std::greater(), &Poor::loss);
  worst_.insert(place, std::move(poor));
  if (worst_.size() > options_.worst) worst_.pop_back();
}

}  // namespace posescope
