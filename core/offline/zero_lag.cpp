#include "offline/zero_lag.h"

#include "tracking/one_euro_filter.h"

namespace posescope {

std::shared_ptr<ResultFile> zero_lag_copy(const ResultFile& unsmoothed) {
  std::vector<Result> all;
  for (const int64_t frame : unsmoothed.frames()) std::ranges::move(unsmoothed.results(frame), std::back_inserter(all));
  std::map<std::pair<int, int>, std::vector<TimedPose>> tracks;
  for (Result& result : all) {
    for (Detection& person : result.people)
      tracks[{result.lane, person.id.value()}].push_back({&person, result.frame.time, result.frame.size()});
  }
  for (const auto& track : tracks) smooth_both_ways(track.second);
  auto smoothed = std::make_shared<ResultFile>(unsmoothed.header);
  for (const Result& result : all) smoothed->put(result);
  return smoothed;
}

}  // namespace posescope
