#pragma once

#include "results/corrections.h"

namespace posescope {

/// Says what is wanted of some results.
struct Excerpt {
  Period period;
  std::optional<int> person{};  // If this is set, only the person with this id after the corrections is wanted.
  std::vector<Correction> corrections{};
  Parts unwanted_parts{};

  /// Returns the header as the corrections leave it, with only the names and parts that are wanted.
  Header of(Header header) const;

  /// Returns what is wanted of one frame's lanes. There are no results before the period.
  std::vector<Result> of(std::vector<Result> results) const;
};

}  // namespace posescope
