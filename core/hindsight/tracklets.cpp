#include "hindsight/tracklets.h"

namespace posescope {
namespace {

constexpr double change_seconds = 0.5;  // Someone who only passes in front covers a person for less than this.
constexpr float same_look = 0.6F;       // One person's colours seldom agree less from one moment to the next.

bool is_crowded(const Detection& person, const std::vector<Detection>& people) {
  return std::ranges::any_of(people, [&](const Detection& other) {
    return &other != &person && !(body_box(other) & body_box(person)).empty();
  });
}

}  // namespace

void Tracklets::see(const std::vector<Detection>& people, const Frame& frame) {
  for (auto open = open_.begin(); open != open_.end();) {
    const bool is_gone = !has_id(people, open->first);
    if (is_gone) close(open->first, open->second);
    open = is_gone ? open_.erase(open) : std::next(open);
  }
  for (const Detection& person : people) {
    const int id = person.id.value();
    Open& open = open_[id];
    open.waiting.push_back(
        {frame.index, spot_of(person, frame.time), Appearance(person, frame.image), is_crowded(person, people)});
    while (frame.time - open.waiting.front().spot.time > change_seconds) take_oldest(id, open);
  }
  // Colours take much memory, so they are kept only while they can still be asked for.
  if (frame.time - retired_ < longest_absence) return;
  retired_ = frame.time;
  for (auto& [id, open] : open_) shelve(open.tracklet);
  retire(frame.time - longest_absence - change_seconds);
}

/// Tells whether the oldest sighting that waits is the first of somebody else.
bool Tracklets::changes_hands(const Open& open) {
  const Appearance &known = open.tracklet.value().appearance, &oldest = open.waiting.front().appearance;
  const float as_before = likeness(known, oldest);
  if (as_before >= same_look) return false;
  Appearance coming;
  for (const Sighting& sighting : open.waiting) coming.add(sighting.appearance);
  return likeness(known, coming) < same_look && likeness(coming, oldest) > as_before;
}

void Tracklets::take_oldest(int id, Open& open) {
  if (open.tracklet && !chosen && changes_hands(open)) shelve(open.tracklet);
  const Sighting& sighting = open.waiting.front();
  if (!open.tracklet)
    open.tracklet = {.stretches = {{id, sighting.frame, stretch_counts_[id]++}}, .starts_crowded = sighting.crowded};
  open.tracklet->course.add(sighting.spot);
  open.tracklet->appearance.add(sighting.appearance);
  open.tracklet->ends_crowded = sighting.crowded;
  open.waiting.pop_front();
}

void Tracklets::close(int id, Open& open) {
  while (!open.waiting.empty()) take_oldest(id, open);
  shelve(open.tracklet);
}

void Tracklets::shelve(std::optional<Tracklet>& tracklet) {
  if (!tracklet) return;
  const auto id_of = [](const Tracklet& one) { return one.stretches[0].forward_id; };
  const auto earlier = chosen ? std::ranges::find(closed_, id_of(*tracklet), id_of) : closed_.end();
  if (earlier != closed_.end())
    earlier->append(std::move(*tracklet));
  else
    closed_.push_back(std::move(*tracklet));
  tracklet.reset();
}

void Tracklets::end_shot() {
  for (auto& [id, open] : open_) close(id, open);
  open_.clear();
  retire(INFINITY);
}

/// Joins what is closed, and keeps only the stretches of those who were last seen before this time.
void Tracklets::retire(double before) {
  if (!chosen) join_tracklets(closed_);
  std::erase_if(closed_, [&](const Tracklet& tracklet) {
    if (tracklet.course.end().time >= before) return false;
    ++people_;
    for (Stretch stretch : tracklet.stretches) {
      stretch.person = chosen ? stretch.forward_id : people_;
      stretches_.emplace(std::pair(stretch.forward_id, stretch.first_frame), stretch);
    }
    return true;
  });
}

const Stretch& Tracklets::stretch_of(int forward_id, int64_t frame) const {
  return std::prev(stretches_.upper_bound({forward_id, frame}))->second;
}

}  // namespace posescope
