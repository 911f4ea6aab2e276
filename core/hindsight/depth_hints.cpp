#include "hindsight/depth_hints.h"

#include "kinematics/body.h"
#include "kinematics/view.h"
#include "pose/heads.h"

namespace posescope {
namespace {

// More looks than these leave the angles as they are, and would slow the run by more than a fifth.
constexpr double seconds_between_looks = 0.2;
constexpr int64_t frames_between_looks = 8;

/// Takes the depths of a pose with `world` points, wherever it has the joint about where the person does. The two may
/// disagree on which limb is the left one.
void take_hints(Pose& person, const Pose& seen) {
  constexpr float most_apart = 0.5F;  // This is in lengths of the trunk.
  const auto miss = [&](Joint own, Joint other) { return cv::norm(person.joint(own)->at - seen.joint(other)->at); };
  const double reach = most_apart * std::max(trunk_length(person), size_of(person) / 4);
  const auto take = [&](Joint own, Joint other) {
    if (person.joint(own) == nullptr || (person.seen(own) && !(miss(own, other) <= reach))) return;
    person.keypoints[person.skeleton->find(own)].hint = seen.world[seen.skeleton->find(other)].z;
  };
  take(Joint::nose, Joint::nose);
  for (const std::vector<Pair>& limb : {std::vector{Pair::shoulders, Pair::hips},
                                        {Pair::elbows, Pair::wrists},
                                        {Pair::knees, Pair::ankles, Pair::big_toes}}) {
    double gain = 0;
    for (const Pair pair : limb) {
      const Joint left = joint_of(pair, Side::left), right = joint_of(pair, Side::right);
      if (person.seen(left)) gain += miss(left, left) - miss(left, right);
      if (person.seen(right)) gain += miss(right, right) - miss(right, left);
    }
    const bool exchanged = gain > reach / 2;
    for (const Pair pair : limb) {
      const Joint left = joint_of(pair, Side::left), right = joint_of(pair, Side::right);
      take(left, exchanged ? right : left);
      take(right, exchanged ? left : right);
    }
  }
}

}  // namespace

bool DepthHints::is_due(int id, const Frame& frame) {
  const auto last = looks_.find(id);
  if (last != looks_.end() && (std::abs(frame.time - last->second.time) < seconds_between_looks - same_time ||
                               std::abs(frame.index - last->second.frame) < frames_between_looks))
    return false;
  looks_[id] = {frame.index, frame.time};
  return true;
}

void DepthHints::add(Result& result, Engine& engine, const CancelToken& cancel) {
  for (Detection& person : result.people) {
    if (!has_limbs(*person.skeleton)) continue;
    if (!person.world.empty()) {
      take_hints(person, person);
      continue;
    }
    if (!is_due(person.id.value(), result.frame)) continue;
    if (!lane_) {
      lane_ = std::make_unique<Lane>(LaneSpec{built_in_model, "cpu"},
                                     load_model(built_in_model, ignore_progress, {.world = true}), nullptr,
                                     find_backend("cpu"), CompileOptions{.threads = engine.options.threads});
    }
    const PoseModel& model = *lane_->model;
    const Crop crop = model.with_neighbours_painted(model.crop_for(person), head_of(person), heads_of(result.people));
    DeviceLock device_lock = engine.lock_device(lane_->backend, cancel);
    const Detection seen = model.infer_one(result.frame.image, crop, lane_->untimed(device_lock));
    if (seen.score >= model.keep_score) take_hints(person, seen);
  }
}

}  // namespace posescope
