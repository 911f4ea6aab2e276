#pragma once

#include <algorithm>

#include "results/result.h"

namespace posescope {

/// A period is the seconds of a source from `start` on, and before `end`.
struct Period {
  double start = 0, end = INFINITY;

  bool begun(double time) const { return time >= start - same_time; }
  bool over(double time) const { return time >= end - same_time; }
  bool operator==(const Period&) const = default;
};

/// `Correction` is one thing that a user has put right. Its ids are those after the corrections before it.
struct Correction {
  enum class Kind {
    name,
    merge,     // `id` becomes `other`. Where a frame has both, `other` stays.
    exchange,  // `id` and `other` are exchanged from `frame` on.
    remove,
  };

  Kind kind;
  int id;
  std::optional<int> other{};
  int64_t frame = 0;
  std::string name{};

  bool operator==(const Correction&) const = default;
};

/// Corrects the people of one frame, who may be anything with an id.
template <class Someone>
void correct(std::vector<Someone>& people, int64_t frame, const std::vector<Correction>& corrections) {
  using Kind = Correction::Kind;
  for (const Correction& change : corrections) {
    if (change.kind == Kind::name || frame < change.frame) continue;
    const auto with_id = [&](int id) {
      return std::ranges::find_if(people, [&](const Someone& someone) { return someone.id == id; });
    };
    const auto one = with_id(change.id);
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

/// Says what is wanted of some results.
struct Excerpt {
  Period period;
  std::optional<int> person{};  // If this is set, only the person with this id after the corrections is wanted.
  std::vector<Correction> corrections{};
  Parts unwanted_parts{};

  /// Returns the names of those who are wanted, after the corrections.
  Names names_from(const Names& names) const;

  /// Returns what is wanted of one frame's lanes. There are no results before the period.
  std::vector<Result> of(std::vector<Result> results) const;
};

}  // namespace posescope
