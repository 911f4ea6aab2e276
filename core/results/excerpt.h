#pragma once

#include "results/corrections.h"

namespace posescope {

/// Says what is wanted of some results.
struct Excerpt {
  Period period;
  std::optional<int> person{};  // If this is set, only the person with this id after the corrections is wanted.
  std::vector<Correction> corrections{};
  std::shared_ptr<const Motion> remeasured{};  // These are the samples whose measures the corrections have changed.
  Parts unwanted_parts{};
  bool picture_angles = false;

  /// Returns the header as the corrections leave it, with only the names and parts that are wanted.
  Header of(Header header) const;

  /// Returns what is wanted of one frame's lanes. There are no results before the period.
  std::vector<Result> of(std::vector<Result> results) const;

  bool operator==(const Excerpt&) const = default;
};

}  // namespace posescope
