#include "hindsight/follower.h"

#include <utility>

#include "pose/heads.h"
#include "pose/pose_nms.h"

namespace posescope {
namespace {

constexpr double patience = 2;          // Someone is sought for so many seconds, unless they were also seen before.
constexpr double doubt_seconds = 2;     // A pose network alone would go on seeing a person in a coat.
constexpr double retry_seconds = 0.06;  // A hidden person is sought this often, whatever the frame rate.
constexpr float reach = 0.5F;           // In body sizes. A pose that is further from where they should be is another's.

}  // namespace

Point Follower::Lead::expected_at(double time) const {
  const Point from = centre_of(last.box);
  if (is_in_a_gap()) return from + (before.value().centre - from) * ((seen - time) / (seen - before.value().time));
  const Heading heading = course.end();
  return from + heading.at(time) - heading.centre;
}

int Follower::final_id(int id) const {
  while (same_as_.contains(id)) id = same_as_.at(id);
  return id;
}

void Follower::note(Lead& lead, const Detection& person, double time) const {
  const bool is_sure = person.score >= model_.start_score || !lead.clear.skeleton;
  lead.last = person;
  lead.seen = lead.tried = time;
  lead.course.add(spot_of(person, time));
  if (!is_sure) return;
  lead.clear = person;
  lead.sure = time;
}

void Follower::identify(std::vector<Detection>& people, const Frame& frame) {
  later_time_ = std::exchange(time_, frame.time);
  for (Detection& person : people) {
    const Stretch& stretch = tracklets_.stretch_of(person.id.value(), frame.index);
    person.id = stretch.person;
    last_seen_.try_emplace(stretch.person, frame.time);
    Lead& lead = leads_[stretch.person];
    note(lead, person, frame.time);
    lead.before = stretch.before;
    lead.appearance.reset();
  }
  std::erase_if(leads_, [&](const auto& entry) {
    const Lead& lead = entry.second;
    return lead.seen - frame.time > patience && !lead.is_in_a_gap() && lead.seen != later_time_;
  });
}

bool Follower::is_sought(const Lead& lead, const Frame& frame) const {
  // A one-stage model has already seen everybody whom it can.
  if (model_.one_stage || lead.seen == frame.time) return false;
  if (lead.seen == later_time_) return true;
  return lead.appearance && lead.tried - frame.time >= retry_seconds &&
         inside(lead.expected_at(frame.time), frame.size());
}

bool Follower::misses_anyone(const Frame& frame) const {
  return std::ranges::any_of(leads_, [&](const auto& entry) { return is_sought(entry.second, frame); });
}

std::optional<Detection> Follower::seek(const Lead& lead, const std::vector<Detection>& present, const Frame& frame,
                                        const RunBatch& run) const {
  const bool in_sight = lead.seen == later_time_;
  const Detection& known = in_sight ? lead.last : lead.clear;
  const Point expected = lead.expected_at(frame.time), shift = expected - centre_of(known.box);
  const Circle head{head_of(known).centre + shift, head_of(known).radius};
  const auto infer = [&](const Crop& crop) {
    return model_.infer_one(frame.image, model_.with_neighbours_painted(crop, head, heads_of(present)), run);
  };
  Crop crop = model_.crop_for(known);
  crop.centre += shift;
  Detection person = infer(crop);
  const bool is_half_seen = person.score >= model_.keep_score / 2 && person.score < model_.start_score;
  if (!in_sight && is_half_seen && model_.places_own_crop) person = infer(person.next_crop);

  const bool may_be_doubtful = in_sight && (lead.is_in_a_gap() || lead.sure - frame.time <= doubt_seconds);
  if (!(person.score >= (may_be_doubtful ? model_.keep_score : model_.start_score))) return std::nullopt;
  if (!partly_clear(person) || cv::norm(centre_of(person.box) - expected) > reach * size_of(lead.clear))
    return std::nullopt;
  const Appearance colours(person, frame.image);
  if (likeness(lead.appearance.value(), colours) < least_similarity) return std::nullopt;
  // Only the chosen were tracked, so nothing else tells that this pose has slid onto their neighbour.
  if (tracklets_.chosen && !alike_all_over(lead.appearance.value(), colours)) return std::nullopt;
  person.id = lead.last.id;
  return person;
}

std::vector<Detection> Follower::find(std::vector<Detection> present, const Frame& frame, const cv::Mat& later,
                                      const RunBatch& run) {
  const auto found_before = std::ssize(present);
  std::vector<int> merged;
  for (auto& [id, lead] : leads_) {
    if (!is_sought(lead, frame)) continue;
    if (!lead.appearance) lead.appearance.emplace(lead.last, later);
    lead.tried = frame.time;
    const std::optional<Detection> person = seek(lead, present, frame, run);
    if (!person) continue;
    const auto is_same_body = [&](const Detection& other) { return duplicates(*person, other); };
    const auto same = std::ranges::find_if(present, is_same_body);
    if (same == present.end()) {
      lead.appearance->learn(Appearance(*person, frame.image), lead.seen - frame.time);
      note(lead, *person, frame.time);
      present.push_back(*person);
    } else if (const int other = same->id.value();
               lead.seen == later_time_ && !lead.before && last_seen_.at(other) == frame.time) {
      // They have been followed, frame by frame, right up to where a track ends.
      same_as_[id] = other;
      last_seen_[other] = last_seen_.at(id);
      merged.push_back(id);
    }
  }
  for (const int id : merged) leads_.erase(id);
  return {present.begin() + found_before, present.end()};
}

}  // namespace posescope
