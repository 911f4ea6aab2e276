#pragma once

#include <map>

#include "results/result.h"

namespace posescope::app {

/// Counts who was seen when in the first lane, and how many people each lane saw.
class Sightings final : public Writer {
 public:
  explicit Sightings(Header header) : header_(std::move(header)), poses_(header_.lanes.size()) {}

  void write(const Result& result) override;
  std::string finish(Ending) override { return ""; }

  bool saw_nobody() const { return people_.empty(); }

  /// Returns a line for each of several lanes, and for each id. Pictures are unrelated, so they get one line in all.
  std::vector<std::string> lines() const;

 private:
  struct Seen {
    int64_t first, last, frames;
  };
  Header header_;
  std::vector<int64_t> poses_;  // Each lane has a count.
  std::map<int, Seen> people_;
  int64_t frames_ = 0, peopled_frames_ = 0;
};

}  // namespace posescope::app
