#pragma once

#include <optional>
#include <vector>

#include "base/files.h"

namespace posescope {

/// Numbered files, named like "heat_%04d.npy". Only `%d` and `%0Nd` in the file's name count; any other `%` is text.
struct Series {
  fs::path folder;
  std::string prefix, suffix;
  int digits = 0;

  /// Nothing if the name has no number in it. A file that exists is never a pattern.
  static std::optional<Series> parse(const fs::path& pattern);

  fs::path file(int64_t number) const;

  /// Those on disk, in order.
  std::vector<fs::path> files() const;

  /// Their numbers.
  std::vector<int64_t> numbers() const;

  /// The same, but it fails if there are none, or if they have a gap.
  std::vector<int64_t> unbroken_numbers() const;
};

}  // namespace posescope
