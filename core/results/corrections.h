#pragma once

#include <algorithm>

#include "results/result.h"

namespace posescope {

/// An anchor tells a person by where they were in one frame, which holds whatever id another analysis gives them.
struct Anchor {
  int64_t frame;
  Box box;
  bool operator==(const Anchor&) const = default;
};

/// `Correction` is one thing that a user has put right or told us. Its ids are those after the corrections before it.
struct Correction {
  enum class Kind {
    name,
    merge,     // `id` becomes `other`. Where a frame has both, `other` stays.
    exchange,  // `id` and `other` are exchanged.
    remove,
    place,           // The joint `name` is at `at`.
    hide,            // The joint `name` is not seen.
    exchange_sides,  // Left is right, and right is left.
    scale,
    count,  // `name` says whose repetitions count.
  };

  Kind kind;
  int id = 0;
  std::optional<int> other{};
  int64_t frame = 0;  // The correction holds from this frame to `last_frame`.
  std::string name{};
  int64_t last_frame = INT64_MAX;
  Point at{};
  std::optional<Scale> scale{};
  std::vector<Anchor> anchors{};  // These are of the person whom it is about, and then of `other`.

  bool changes_joints() const { return kind == Kind::place || kind == Kind::hide || kind == Kind::exchange_sides; }
  bool changes_ids() const { return kind == Kind::merge || kind == Kind::exchange || kind == Kind::remove; }
  bool operator==(const Correction&) const = default;
};

void correct_joints(Pose& person, const Correction& change);
void correct_joints(Sample& sample, const Correction& change);

/// Joints are corrected only in the lane in which the user saw them, so that the others show their models as they are.
enum class Correcting { ids, ids_and_joints };

/// Corrects the people of one frame, who may be poses or samples.
template <class Someone>
void correct(std::vector<Someone>& people, int64_t frame, const std::vector<Correction>& corrections, Correcting what) {
  using Kind = Correction::Kind;
  for (const Correction& change : corrections) {
    if (frame < change.frame || frame > change.last_frame) continue;
    const auto with_id = [&](int id) {
      return std::ranges::find_if(people, [&](const Someone& someone) { return someone.id == id; });
    };
    const auto one = with_id(change.id);
    if (change.changes_joints() && what == Correcting::ids_and_joints && one != people.end())
      correct_joints(*one, change);
    if (!change.changes_ids()) continue;
    if (change.kind == Kind::remove) {
      if (one != people.end()) people.erase(one);
      continue;
    }
    const auto other = with_id(change.other.value());
    if (change.kind == Kind::exchange && other != people.end()) other->id = change.id;
    if (one == people.end()) continue;
    one->id = *change.other;
    if (change.kind == Kind::merge && other != people.end()) people.erase(one);
  }
}

Names corrected(Names names, const std::vector<Correction>& corrections);
Measuring corrected(Measuring measuring, const std::vector<Correction>& corrections);

}  // namespace posescope
