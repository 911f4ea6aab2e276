#include "tracking/common_ids.h"

#include <set>

#include "pose/pose_nms.h"

namespace posescope {
namespace {

/// A walker stays within their own box for this many seconds, so an older pose may lie on somebody else.
constexpr double recent_seconds = 0.1;

/// A pair that already shares an id wins against one whose IoU is up to this much higher, so that ids don't flutter.
constexpr float loyalty = 0.3F;

}  // namespace

/// A tracker that has yet to see this frame vouches for its people by their last places.
std::vector<Detection> CommonIds::known_to_others(const Memory& own, double time,
                                                  std::vector<Detection> in_frame) const {
  for (const auto& [name, other] : trackers_) {
    if (&other == &own || std::abs(time - other.time) > recent_seconds) continue;
    for (const Detection& person : other.people) {
      if (!has_id(in_frame, person.id.value())) in_frame.push_back(person);
    }
  }
  return in_frame;
}

CommonIds::Renumbering CommonIds::number(const std::string& tracker, const std::vector<Detection>& people, double time,
                                         std::vector<Detection>& in_frame) {
  Memory& memory = trackers_[tracker];
  std::vector<std::tuple<float, int, int>> pairs;
  for (const Detection& other : known_to_others(memory, time, in_frame)) {
    for (const Detection& person : people) {
      const bool were_one = std::ranges::count(memory.ids[person.id.value()], other.id) > 0;
      const float overlap = iou(person.box, other.box);
      if ((were_one && overlap > same_person_iou) || duplicates(person, other))
        pairs.emplace_back(were_one ? overlap + loyalty : overlap, person.id.value(), other.id.value());
    }
  }
  std::ranges::sort(pairs, std::greater());

  Renumbering ids;
  std::set<int> taken;
  for (const auto& [likeness, own, common] : pairs) {
    if (!ids.contains(own) && taken.insert(common).second) ids[own] = common;
  }
  memory.time = time;
  memory.people = people;
  for (Detection& person : memory.people) {
    const int own = person.id.value();
    std::vector<int>& had = memory.ids[own];
    if (!ids.contains(own)) {
      // Someone who was taken for their neighbour while they crossed goes back to their first id.
      const auto is_free = [&](int id) { return !has_id(in_frame, id) && taken.insert(id).second; };
      const auto earlier = std::ranges::find_if(had, is_free);
      ids[own] = earlier != had.end() ? *earlier : next_id_++;
    }
    if (std::ranges::count(had, ids[own]) == 0) had.push_back(ids[own]);
    person.id = ids[own];
    if (!has_id(in_frame, ids[own])) in_frame.push_back(person);
  }
  return ids;
}

void CommonIds::cut() {
  for (auto& [name, memory] : trackers_) memory.people.clear();
}

}  // namespace posescope
