#include "hindsight/subjects.h"

namespace posescope {
namespace {

// A hand or a chair passes for a person only for a moment. Someone who is mostly hidden is never sure, but stays.
constexpr double least_sure_seconds = 0.25, least_doubtful_seconds = 2;

double length_of(Period period) { return period.end - period.start; }

}  // namespace

void Subjects::see(const std::vector<Detection>& people, const Frame& frame) {
  const double seconds = frames_ > 0 ? frame.time - time_ : 0;
  time_ = frame.time;
  ++frames_;
  for (const Detection& person : people) {
    Record& record = records_.try_emplace(person.id.value(), Record{{frame.time}}).first->second;
    record.span.end = just_after(frame.time);
    ++record.frames;
    record.seconds += seconds;
    if (person.score >= sure_score_) record.sure_seconds += seconds;
    record.weight += prominence(person, frame.size()) * std::max(seconds, same_time);
  }
}

bool Subjects::was_a_person(const Record& record) const {
  if (are_chosen_ || 2 * record.frames >= frames_) return true;
  return record.sure_seconds >= least_sure_seconds || record.seconds >= least_doubtful_seconds;
}

/// Returns the parts of the span in which the holders take every place. A place stays empty while its holder is
/// missing.
std::vector<Period> Subjects::full_periods(Period span, const std::vector<const Record*>& holders) const {
  std::map<double, int> changes;
  for (const Record* holder : holders) {
    if (holder->span.end <= span.start || holder->span.start >= span.end) continue;
    ++changes[std::max(holder->span.start, span.start)];
    --changes[std::min(holder->span.end, span.end)];
  }
  std::vector<Period> full;
  int taken = 0;
  for (const auto& [time, change] : changes) {
    if (taken >= places_) full.back().end = time;
    taken += change;
    if (taken >= places_) full.push_back({time});
  }
  return full;
}

void Subjects::choose() {
  std::vector<Record*> ranking;
  for (auto& [id, record] : records_) {
    record.kept = was_a_person(record);
    if (record.kept && places_ > 0) ranking.push_back(&record);
  }
  std::ranges::stable_sort(ranking, std::greater(), &Record::weight);
  std::vector<const Record*> holders;
  for (Record* record : ranking) {
    record->outranked = full_periods(record->span, holders);
    double outranked_seconds = 0;
    for (const Period period : record->outranked) outranked_seconds += length_of(period);
    // A bystander is no subject just because they came first, or left last.
    record->kept = outranked_seconds < length_of(record->span) / 2;
    if (record->kept) holders.push_back(record);
  }
  number_the_kept();
}

void Subjects::number_the_kept() {
  std::vector<std::pair<double, int>> arrivals;
  for (const auto& [id, record] : records_) {
    if (record.kept) arrivals.emplace_back(record.span.start, id);
  }
  std::ranges::sort(arrivals);
  for (int number = 0; const auto& [time, id] : arrivals) numbers_[id] = ++number;
}

bool Subjects::keeps(int id, double time) const {
  const Record& record = records_.at(id);
  const auto covers = [&](Period period) { return period.start <= time && time < period.end; };
  return record.kept && std::ranges::none_of(record.outranked, covers);
}

}  // namespace posescope
