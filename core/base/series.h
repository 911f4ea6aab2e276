#pragma once

#include <optional>
#include <vector>

#include "base/files.h"

namespace posescope {

/// A series is numbered files, named like "heat_%04d.npy". Only `%d` and `%0Nd` in the file's name count; any other `%`
/// is text.
struct Series {
  fs::path folder;
  std::string prefix, suffix;
  int digits = 0;

  /// Returns nothing if the name has no place for a number. A file that exists is never a pattern.
  static std::optional<Series> parse(const fs::path& pattern);

  fs::path file(int64_t number) const;

  /// Returns the files of the series that are on disk, in order.
  std::vector<fs::path> files() const;

  /// Returns the numbers of the files that are on disk, in order.
  std::vector<int64_t> numbers() const;

  /// Returns those numbers too, but fails if there are none or if they have a gap.
  std::vector<int64_t> unbroken_numbers() const;
};

}  // namespace posescope
