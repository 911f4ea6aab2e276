#pragma once

#include "models/detector.h"
#include "results/result.h"
#include "tracking/tracker.h"

// These are the two ways from a frame to its people. Those who continue one of the tracker's tracks carry its id.
// Networks run only through `run`.
namespace posescope {

/// Without a detector, it starts only from the tracker's boxes.
std::vector<Track> find_top_down(const PoseModel& model, const Detector* detector, const Frame& frame,
                                 IdTracker& tracker, const RunBatch& run);

/// A one-stage model first gives everybody in the frame, the best first. That step needs no earlier frame.
std::vector<Detection> everybody_in(const cv::Mat& image, const PoseModel& model, const RunBatch& run);
std::vector<Track> find_among(const std::vector<Detection>& everybody, const PoseModel& model, double time,
                              const IdTracker& tracker);

}  // namespace posescope
