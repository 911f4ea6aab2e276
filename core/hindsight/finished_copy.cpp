#include "hindsight/finished_copy.h"

#include "fitting/measure.h"
#include "tracking/one_euro_filter.h"
#include "tracking/repeats.h"

namespace posescope {
namespace {

// The clip is taken in blocks, so that memory stays flat. Less than a millionth of a pose outlasts the margin.
constexpr double block_seconds = 30, margin_seconds = 3;

enum class Times { shown, filmed };

void for_each_track(std::vector<Result>& results, Times times, void (*change)(std::span<const TimedPose>)) {
  std::map<std::pair<int, int>, std::vector<TimedPose>> tracks;
  std::map<int, FilmClock> clocks;
  for (Result& result : results) {
    const double filmed = clocks[result.lane].time_of(result.frame.time, result.repeated);
    if (result.repeated) continue;
    const double time = times == Times::filmed ? filmed : result.frame.time;
    for (Detection& person : result.people)
      tracks[{result.lane, person.id.value()}].push_back({&person, time, result.frame.size()});
  }
  for (const auto& track : tracks) change(track.second);
}

}  // namespace

std::shared_ptr<ResultFile> finished_copy(const ResultFile& tracked, bool smooth, const Progress& progress) {
  auto finished = std::make_shared<ResultFile>(tracked.header);
  const size_t lanes = tracked.header.lanes.size();
  const std::vector<int64_t> frames = tracked.frames();
  const auto time_of = [&](int64_t frame) { return tracked.time_of(frame).value(); };
  const auto first_from = [&](double time) { return std::ranges::lower_bound(frames, time, {}, time_of); };
  for (auto first = frames.begin(); first != frames.end();) {
    progress("Measuring", static_cast<double>(first - frames.begin()) / static_cast<double>(frames.size()));
    const double start = time_of(*first), end = start + block_seconds;
    std::vector<Result> results;
    for (const int64_t frame : std::span(first_from(start - margin_seconds), first_from(end + margin_seconds)))
      std::ranges::move(tracked.results(frame), std::back_inserter(results));
    if (smooth) for_each_track(results, Times::filmed, smooth_both_ways);
    // The block goes on from the bodies and signs with which the last one ended.
    for (Result& result : results) {
      if (result.frame.time < start) result = finished->results(result.frame.index).at(result.lane);
      round_as_saved(result);
    }
    for_each_track(results, Times::shown, measure_track);
    for (size_t i = 0; i < results.size(); ++i) {
      Result& result = results[i];
      if (result.repeated && i >= lanes) result = repeated_in(result.frame, results[i - lanes]);
      if (result.frame.time >= start && result.frame.time < end) finished->put(result);
    }
    first = first_from(end);
  }
  return finished;
}

}  // namespace posescope
