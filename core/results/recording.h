#pragma once

#include <map>

#include "results/result.h"

namespace posescope {

/// A .jsonl result file, read on demand. A last line that was cut off is ignored.
class Recording {
 public:
  explicit Recording(Bytes file);
  static Recording open(const fs::path& path);

  Header header;

  /// What each lane made of this frame; nobody where the file has no line for it.
  std::vector<Result> results(const Frame& frame) const;

  /// The video, picture or folder beside the file that it was made from.
  fs::path find_source(const fs::path& own_path) const;

 private:
  Bytes file_;
  std::multimap<int64_t, std::pair<int64_t, std::string_view>> lines_;  // by frame: the line's number and text
};

}  // namespace posescope
