#pragma once

#include "models/detector.h"
#include "results/result.h"
#include "tracking/tracker.h"

namespace posescope {

/// `Estimator` is a way from a frame to its people. It keeps nothing from frame to frame, and runs networks only
/// through `run`.
class Estimator {
 public:
  virtual ~Estimator() = default;

  /// Finds the people. Those who continue one of the tracker's tracks carry its id.
  virtual std::vector<Track> lead(const Frame& frame, IdTracker& tracker, const RunBatch& run) const = 0;

  /// Returns the people whom another lane found, with their ids, as this model sees them.
  virtual std::vector<Detection> follow(const Frame& frame, const std::vector<Detection>& found,
                                        const RunBatch& run) const = 0;
};

/// Without a detector, it leads only from the tracker's boxes.
std::unique_ptr<Estimator> top_down(std::shared_ptr<const PoseModel> model, std::shared_ptr<const Detector> detector);

std::unique_ptr<Estimator> one_stage(std::shared_ptr<const PoseModel> model);

}  // namespace posescope
