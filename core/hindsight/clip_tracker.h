#pragma once

#include <set>

#include "hindsight/depth_hints.h"
#include "hindsight/follower.h"
#include "hindsight/subjects.h"
#include "inference/pipeline.h"
#include "media/source.h"
#include "results/result_file.h"
#include "tracking/cuts.h"
#include "tracking/side_settler.h"

namespace posescope {

/// Tracks the people of a video with hindsight. It takes every frame once, and then goes over its results, which wait
/// in a temporary file. A lane's people and poses are those that it gives alone.
class ClipTracker {
 public:
  /// For angles in space, it also gathers hints of depth.
  ClipTracker(std::shared_ptr<Engine> engine, const std::vector<LaneSpec>& specs, const PoseOptions& options,
              AngleKind angles, const SourceInfo& source, const Progress& loading);

  Pipeline pipeline;

  const Header& header() const { return found_.header; }

  /// The forward pass. Returns what each lane makes of the frame, before any later pass.
  std::vector<Result> add(const Frame& frame, const CancelToken& cancel = {});

  struct Finishing {
    SourceSpec source;
    Progress progress;
    Warn warn;
    CancelToken hurry{};  // From then on nobody is followed backwards, but the passes go on.
    CancelToken cancel{};
  };

  /// Makes the later passes, all but those of `finished_copy`.
  std::shared_ptr<ResultFile> finish(const Finishing& job);

 private:
  /// Lanes that share their people and crops. The first decides who is there.
  struct Search {
    std::vector<size_t> lanes;
    Tracklets tracklets;
    Subjects subjects;
  };

  void take_hints(Result& result, const CancelToken& cancel);
  void go_backwards(const Finishing& job);
  void identify(size_t search, std::vector<Result>& results);
  void add_missed(size_t search, std::vector<Result>& results, const Frame& frame, const cv::Mat& later,
                  const CancelToken& cancel);
  void decide(const Progress& progress);
  std::shared_ptr<ResultFile> settle(const Progress& progress);
  std::vector<Result> joined_results(int64_t frame) const;

  Parts unasked_parts_;  // The lanes give these only for the hints.
  ResultFile found_;     // This leaves out the frames that are repeats.
  std::vector<Frame> repeats_;
  std::vector<DepthHints> hints_;  // Each lane has its own, if there are to be any.
  std::vector<Search> searches_;
  std::vector<Follower> followers_;    // Each search has one.
  std::vector<PartCrops> part_crops_;  // Each lane has its own on the way back.
  std::vector<SideSettler> sides_;     // Each lane has one.
  CutFinder cuts_;
  cv::Size size_;
  std::set<int64_t> shots_;  // Each begins with this frame.
};

}  // namespace posescope
