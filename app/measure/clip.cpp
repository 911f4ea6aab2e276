#include "measure/clip.h"

#include <deque>

#include "inference/latency.h"

namespace posescope::app {
namespace {

constexpr double most_seconds = 60;

std::optional<double> median_of(const std::vector<double>& values) {
  return values.empty() ? std::nullopt : std::optional(percentiles(values).p50);
}

/// Gathers what a lane's medians are taken from.
struct Tally {
  std::deque<std::shared_ptr<const Result>> last_three;
  std::vector<double> jitters, distances;
  double people = 0;

  void add_jitter(const std::shared_ptr<const Result>& result) {
    last_three.push_back(result);
    if (last_three.size() < 3) return;
    const Result &before = *last_three[0], &middle = *last_three[1], &after = *last_three[2];
    const double share = (middle.frame.time - before.frame.time) / (after.frame.time - before.frame.time);
    for (const Detection& person : middle.people) {
      const Detection *from = find_same_person(before.people, person), *to = find_same_person(after.people, person);
      if (from == nullptr || to == nullptr || !std::isfinite(share)) continue;
      Detection expected = *from;
      expected.unsmoothed = from->measured();
      for (size_t joint = 0; joint < expected.unsmoothed.size(); ++joint)
        expected.unsmoothed[joint].at += (to->measured()[joint].at - from->measured()[joint].at) * share;
      const std::vector<float> misses = joint_distances(person, expected);
      if (!misses.empty()) jitters.push_back(cv::mean(misses)[0]);
    }
    last_three.pop_front();
  }
};

/// A frame that an editor or a slow camera has repeated says nothing of jitter.
bool repeats(const Frame& frame, const cv::Mat& last) {
  constexpr double coding_noise = 0.1;  // In levels a pixel. A sensor's own noise is several times as much.
  return last.size() == frame.size() &&
         cv::norm(frame.image, last, cv::NORM_L1) < coding_noise * 3 * static_cast<double>(last.total());
}

}  // namespace

bool Clip::is_within_the_noise(size_t lane) const {
  // Where nothing moves, as in a picture, the noise is that of a pixel.
  const double noise = std::max(lanes[0].jitter_px.value_or(0), 1.0);
  return fault.empty() && lanes[lane].frames_apart == 0 && lanes[lane].distance_px.value_or(INFINITY) <= noise;
}

Clip compare_on_clip(const std::vector<LaneSpec>& specs, const FrameOptions& options) {
  const std::unique_ptr<Source> source = options.open();
  Pipeline pipeline(std::make_shared<Engine>(options.engine), specs, options.pose_options(), options.progress);
  Clip clip{.lanes = std::vector<ClipLane>(specs.size())};
  std::vector<Tally> tallies(specs.size());
  const auto wanted =
      static_cast<double>(options.frames > 0 ? options.frames : std::max<int64_t>(source->info.frames, 1));
  const double start = steady_seconds();
  for (cv::Mat last;; ++clip.frames) {
    const std::optional<Frame> frame = source->read();
    clip.is_whole = !frame;
    const bool is_enough = options.frames > 0 ? clip.frames == options.frames : steady_seconds() - start > most_seconds;
    if (!frame || is_enough) break;
    options.progress("Comparing the clip", std::min(1.0, static_cast<double>(clip.frames) / wanted));
    std::vector<Result> results;
    try {
      results = pipeline.process(*frame, source->info.kind);
    } catch (const Error& error) {
      clip.fault = fmt::format("at frame {}, {}", frame->index, error.what());
      break;
    }
    const bool is_new = !frame->still && !repeats(*frame, last);
    if (is_new) last = frame->image;
    const auto first = std::make_shared<const Result>(results[0]);
    for (size_t i = 0; i < specs.size(); ++i) {
      const auto own = std::make_shared<const Result>(std::move(results[i]));
      tallies[i].people += static_cast<double>(own->people.size());
      if (is_new) tallies[i].add_jitter(own);
      if (i == 0) continue;
      ClipLane& lane = clip.lanes[i];
      const Agreement found = lane.disagreement.add(first, own, false);
      if (found.distance) tallies[i].distances.push_back(*found.distance);
      if (found.people_differ()) ++lane.frames_people_differ;
      if (found.people_differ() || found.severity > Clip::apart) ++lane.frames_apart;
    }
  }
  for (size_t i = 0; i < specs.size(); ++i) {
    clip.lanes[i].people_a_frame = tallies[i].people / static_cast<double>(std::max<int64_t>(clip.frames, 1));
    clip.lanes[i].jitter_px = median_of(tallies[i].jitters);
    clip.lanes[i].distance_px = median_of(tallies[i].distances);
  }
  return clip;
}

}  // namespace posescope::app
