#include "offline/anchors.h"

namespace posescope {
namespace {

/// Trackers differ most where a track begins and where two cross, so an anchor lies this many samples away from there.
constexpr int64_t settling_samples = 15;

/// Two poses of one person overlap this much. Neighbours rarely do.
constexpr float same_person_overlap = 0.5F;

/// Returns the id that a correction is about, if it is about a person.
int* subject_of(Correction& correction) {
  if (correction.scale && correction.scale->person) return &*correction.scale->person;
  const bool is_of_the_clip = correction.kind == Correction::Kind::scale || correction.kind == Correction::Kind::count;
  return is_of_the_clip ? nullptr : &correction.id;
}

Anchor anchor_in(std::span<const Sample> samples, bool near_the_end = false) {
  const int64_t inwards = std::min<int64_t>(settling_samples, std::ssize(samples) / 2);
  const Sample& sample = samples[near_the_end ? std::ssize(samples) - 1 - inwards : inwards];
  return {sample.frame, box_around(sample.body->keypoints)};
}

/// An exchange says that whoever had one id before its frame has the other from there on.
std::vector<Anchor> anchors_of_exchange(const Correction& exchange, const Motion& motion) {
  const int other = exchange.other.value();
  for (const auto& [earlier, later] : {std::pair(exchange.id, other), {other, exchange.id}}) {
    const auto before = samples_between(motion, earlier, -1, exchange.frame - 1);
    const auto after = samples_between(motion, later, exchange.frame, INT64_MAX);
    if (!before.empty() && !after.empty()) return {anchor_in(before, true), anchor_in(after)};
  }
  return {};
}

}  // namespace

std::span<const Sample> samples_between(const Motion& motion, int id, int64_t first_frame, int64_t last_frame) {
  if (!motion.contains(id)) return {};
  const std::vector<Sample>& all = motion.at(id);
  return {std::ranges::lower_bound(all, first_frame, {}, &Sample::frame),
          std::ranges::upper_bound(all, last_frame, {}, &Sample::frame)};
}

const Sample* sample_at(const Anchor& anchor, const Motion& motion, float least_iou) {
  const Sample* best = nullptr;
  float most = least_iou;
  for (const auto& track : motion) {
    for (const Sample& sample : samples_between(motion, track.first, anchor.frame, anchor.frame)) {
      const float overlap = iou(box_around(sample.body->keypoints), anchor.box);
      if (overlap > most) best = &sample;
      most = std::max(most, overlap);
    }
  }
  return best;
}

Correction anchored(Correction correction, const Motion& motion) {
  if (correction.kind == Correction::Kind::exchange) correction.anchors = anchors_of_exchange(correction, motion);
  const int* subject = subject_of(correction);
  if (subject == nullptr || !correction.anchors.empty()) return correction;
  std::vector<int> ids{*subject};
  if (correction.other) ids.push_back(*correction.other);
  for (const int id : ids) {
    auto samples = samples_between(motion, id, correction.frame, correction.last_frame);
    if (samples.empty()) samples = samples_between(motion, id, 0, INT64_MAX);
    if (!samples.empty()) correction.anchors.push_back(anchor_in(samples));
  }
  if (correction.anchors.size() < ids.size()) correction.anchors.clear();
  return correction;
}

std::optional<Correction> refitted(Correction correction, const Motion& motion) {
  std::vector<int> ids;
  for (const Anchor& anchor : correction.anchors) {
    const Sample* sample = sample_at(anchor, motion, same_person_overlap);
    if (sample == nullptr) return std::nullopt;
    ids.push_back(sample->id);
  }
  int* subject = subject_of(correction);
  if (ids.empty() || subject == nullptr) return correction;
  *subject = ids.front();
  if (correction.other) correction.other = ids.back();
  return correction;
}

}  // namespace posescope
