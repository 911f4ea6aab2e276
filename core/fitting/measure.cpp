#include "fitting/measure.h"

#include "fitting/body_fit.h"
#include "kinematics/signs.h"

namespace posescope {
namespace {

constexpr double misled_seconds = 0.2;  // A misplaced joint has drawn the body after it for this long to either side.
constexpr double context_seconds = 1, longest_piece = 30;

bool is_outdated(const Sample& sample) { return sample.body->measures.outdated; }

/// Measures the samples of a period anew, and those just around it.
void remeasure_within(std::vector<Sample>& samples, Period period, std::map<int64_t, Sample>& changed) {
  const auto widened = [&](double seconds) { return Period{period.start - seconds, period.end + seconds}; };
  const Period loose = widened(misled_seconds);
  const std::span<const Sample> around = samples_within(samples, widened(context_seconds));
  std::vector<Detection> people;
  std::vector<TimedPose> track;
  people.reserve(around.size());
  for (const Sample& sample : around) {
    people.push_back({*sample.body});
    people.back().measures.outdated |= loose.begun(sample.time) && !loose.over(sample.time);
    track.push_back({&people.back(), sample.time, sample.size});
  }
  measure_track(track);
  for (const Sample& old : samples_within(around, loose)) {
    Sample& sample = samples[&old - samples.data()];
    sample.measure(people[&old - around.data()]);
    changed.insert_or_assign(sample.frame, sample);
  }
}

}  // namespace

void measure_track(std::span<const TimedPose> track) {
  std::vector<TimedPose> fitted = fit_body(track);
  for (const TimedPose& timed : track) {
    Detection& person = *timed.person;
    if (is_settled(person)) continue;
    if (const float yaw = view_of(person).yaw; std::isfinite(yaw)) person.yaw = static_cast<int>(yaw);
    person.measures.outdated = true;
    person.measures.in_space.reset();
  }
  for (size_t i = 0; const Angles& angles : angles_with_hindsight(track, AngleKind::picture))
    track[i++].person->measures.in_picture = angles;
  for (const TimedPose& timed : fitted) {
    if (!timed.person->measures.in_space) timed.person->measures.in_space.emplace();
  }
  for (size_t i = 0; const Angles& angles : angles_with_hindsight(fitted, AngleKind::space))
    fitted[i++].person->measures.in_space = angles;
  for (const TimedPose& timed : track) timed.person->measures.outdated = false;
}

std::vector<Sample> remeasure(std::vector<Sample>& samples) {
  std::map<int64_t, Sample> changed;
  for (auto first = samples.begin(); (first = std::find_if(first, samples.end(), is_outdated)) != samples.end();) {
    const auto ends = [&](const Sample& sample) {
      return !is_outdated(sample) || sample.time > first->time + longest_piece;
    };
    const auto end = std::find_if(first, samples.end(), ends);
    remeasure_within(samples, {first->time, just_after(std::prev(end)->time)}, changed);
    first = end;
  }
  std::vector<Sample> list;
  for (auto& [frame, sample] : changed) list.push_back(std::move(sample));
  return list;
}

}  // namespace posescope
