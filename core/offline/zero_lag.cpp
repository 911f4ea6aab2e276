#include "offline/zero_lag.h"

#include "base/error.h"
#include "tracking/one_euro_filter.h"

namespace posescope {

void ZeroLag::write(const Result& result) {
  if (result.lane == 0) frames_.push_back({{}, result.frame.image.size()});
  Result& kept = frames_.back().lanes.emplace_back(result);
  kept.frame.image.release();
  for (Detection& person : kept.people) person.heatmaps = {};
}

std::string ZeroLag::finish(Ending) {
  std::map<std::pair<int, int>, std::vector<TimedPose>> tracks;
  for (Kept& frame : frames_) {
    for (Result& result : frame.lanes) {
      for (Detection& person : result.people)
        tracks[{result.lane, person.id.value()}].push_back({&person, result.frame.time, frame.size});
    }
  }
  for (const auto& track : tracks) smooth_both_ways(track.second);
  return "";
}

std::vector<Result> ZeroLag::take(const Frame& frame) {
  if (frames_.empty() || std::abs(frames_.front().lanes[0].frame.time - frame.time) > same_time)
    fail("the source changed between the two readings that --zero-lag needs");
  std::vector<Result> results = std::move(frames_.front().lanes);
  frames_.pop_front();
  for (Result& result : results) result.frame = frame;
  return results;
}

}  // namespace posescope
