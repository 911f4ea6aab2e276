#include "hindsight/zero_lag.h"

#include "tracking/one_euro_filter.h"

namespace posescope {
namespace {

// The clip is smoothed in blocks, so that memory stays flat. Less than a millionth of a pose outlasts the margin.
constexpr double block_seconds = 30, margin_seconds = 3;

void smooth_everybody(std::vector<Result>& results) {
  std::map<std::pair<int, int>, std::vector<TimedPose>> tracks;
  for (Result& result : results) {
    for (Detection& person : result.people)
      tracks[{result.lane, person.id.value()}].push_back({&person, result.frame.time, result.frame.size()});
  }
  for (const auto& track : tracks) smooth_both_ways(track.second);
}

}  // namespace

std::shared_ptr<ResultFile> zero_lag_copy(const ResultFile& unsmoothed, const Progress& progress) {
  auto smoothed = std::make_shared<ResultFile>(unsmoothed.header);
  const std::vector<int64_t> frames = unsmoothed.frames();
  const auto time_of = [&](int64_t frame) { return unsmoothed.time_of(frame).value(); };
  const auto first_from = [&](double time) { return std::ranges::lower_bound(frames, time, {}, time_of); };
  for (auto first = frames.begin(); first != frames.end();) {
    progress("Smoothing", static_cast<double>(first - frames.begin()) / static_cast<double>(frames.size()));
    const double start = time_of(*first), end = start + block_seconds;
    std::vector<Result> results;
    for (const int64_t frame : std::span(first_from(start - margin_seconds), first_from(end + margin_seconds)))
      std::ranges::move(unsmoothed.results(frame), std::back_inserter(results));
    smooth_everybody(results);
    for (Result& result : results) {
      if (result.frame.time < start || result.frame.time >= end) continue;
      round_as_saved(result);
      smoothed->put(result);
    }
    first = first_from(end);
  }
  return smoothed;
}

}  // namespace posescope
