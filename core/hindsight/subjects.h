#pragma once

#include <map>

#include "frame/frame.h"
#include "tracking/tracker.h"

namespace posescope {

/// Decides from the whole clip which tracks were a person, and which of those are its main subjects.
class Subjects {
 public:
  /// A pose that scores `sure_score` is a sign of a person.
  Subjects(float sure_score, const TrackerOptions& options)
      : sure_score_(sure_score), places_(options.max_people), are_chosen_(!options.boxes.empty()) {}

  /// Takes the people of each frame in turn.
  void see(const std::vector<Detection>& people, const Frame& frame);
  /// Call it once all frames have been seen.
  void choose();

  bool keeps(int id, double time) const;

  /// Numbers those who are kept from 1 on, in the order in which they appear.
  const std::map<int, int>& numbering() const { return numbers_; }

 private:
  struct Record {
    Period span;
    int64_t frames = 0;
    double seconds = 0, sure_seconds = 0, weight = 0;
    std::vector<Period> outranked{};  // Others hold all places meanwhile.
    bool kept = false;
  };

  void number_the_kept();
  bool was_a_person(const Record& record) const;
  std::vector<Period> full_periods(Period span, const std::vector<const Record*>& holders) const;

  float sure_score_;
  int places_;  // With 0, there is room for everybody.
  bool are_chosen_;
  std::map<int, Record> records_;
  std::map<int, int> numbers_;
  int64_t frames_ = 0;
  double time_ = 0;
};

}  // namespace posescope
