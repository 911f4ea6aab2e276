#include "offline/carry_over.h"

#include "offline/anchors.h"

namespace posescope {
namespace {

/// Unsmoothed, a pose is the same in both passes. Only a joint that is placed on its other side moves its box.
constexpr float same_pose_iou = 0.9F;

/// Tells whether a pose has its left where the other has its right.
bool is_crossed(const Pose& person, const Pose& other) {
  double straight = 0, crossed = 0;
  for (int joint = 0; joint < std::ssize(person.keypoints); ++joint) {
    const Point at = person.keypoints[joint].at;
    straight += cv::norm(at - other.keypoints[joint].at);
    crossed += cv::norm(at - other.keypoints[other.skeleton->opposite(joint)].at);
  }
  return crossed < straight;
}

/// Returns the correction for each run of frames in which its poses have one settled id, and still need it. There is
/// no list if none of them is left.
std::optional<std::vector<Correction>> in_runs(const Correction& change, const Motion& forward, const Motion& settled) {
  std::optional<std::vector<Correction>> runs;
  std::optional<int> running;
  for (const Sample& sample : samples_between(forward, change.id, change.frame, change.last_frame)) {
    const Sample* heir = sample_at({sample.frame, box_around(sample.body->keypoints)}, settled, same_pose_iou);
    if (heir == nullptr) continue;
    const bool is_first = !runs;
    if (is_first) runs.emplace();
    const bool is_mended = change.kind == Correction::Kind::exchange_sides && is_crossed(*sample.body, *heir->body);
    const std::optional<int> id = is_mended ? std::nullopt : std::optional(heir->id);
    if (id == running) continue;
    if (running) runs->back().last_frame = sample.frame - 1;
    running = id;
    if (!id) continue;
    Correction& run = runs->emplace_back(change);
    run.id = *id;
    if (!is_first) run.frame = sample.frame;
  }
  return runs;
}

/// A track that was joined to somebody who is mostly seen elsewhere takes only its own frames with it.
Correction bounded(Correction removal, std::span<const Sample> removed, const Motion& settled) {
  removed = {std::ranges::lower_bound(removed, removal.frame, {}, &Sample::frame),
             std::ranges::upper_bound(removed, removal.last_frame, {}, &Sample::frame)};
  const bool is_most_of_them = 2 * removed.size() >= settled.at(removal.id).size();
  removal.frame = is_most_of_them ? 0 : removed.front().frame;
  removal.last_frame = is_most_of_them ? INT64_MAX : removed.back().frame;
  return removal;
}

/// Returns what takes the place of a correction, or nothing if its person has been dropped.
std::optional<std::vector<Correction>> carried(Correction change, const Motion& forward, const Motion& settled) {
  if (change.changes_joints()) return in_runs(change, forward, settled);
  if (change.kind == Correction::Kind::remove) {
    std::vector<Correction> runs = in_runs(change, forward, settled).value_or(std::vector<Correction>());
    for (Correction& run : runs) run = bounded(run, forward.at(change.id), settled);
    return runs;
  }
  if (change.anchors.empty()) change = anchored(change, forward);
  const std::optional<Correction> fitted = refitted(change, settled);
  if (!fitted) return std::nullopt;
  return fitted->other == fitted->id ? std::vector<Correction>() : std::vector{*fitted};
}

}  // namespace

CarriedOver carry_over(TrackTable forward, TrackTable& settled) {
  CarriedOver outcome;
  const bool smooth = forward.is_smoothed();
  const std::vector<Correction> corrections = forward.take_corrections();
  if (!corrections.empty()) {
    forward.set_smoothing(false);
    settled.set_smoothing(false);
  }
  for (const Correction& change : corrections) {
    const std::optional<std::vector<Correction>> again = carried(change, forward.motion(), settled.motion());
    forward.correct(change);
    if (!again) {
      ++outcome.misfits;
      continue;
    }
    for (Correction one : *again) {
      one.anchors.clear();
      settled.correct(anchored(std::move(one), settled.motion()));
    }
  }
  for (const auto& [id, samples] : forward.motion()) {
    if (const auto heir = refitted(anchored({Correction::Kind::name, id}, forward.motion()), settled.motion()))
      outcome.heirs[id] = heir->id;
  }
  if (settled.is_smoothed() != smooth) settled.set_smoothing(smooth);
  return outcome;
}

}  // namespace posescope
