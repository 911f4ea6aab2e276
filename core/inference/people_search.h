#pragma once

#include "models/detector.h"
#include "results/result.h"
#include "tracking/tracker.h"

namespace posescope {

/// Does one frame's work for a top-down model's detector. It checks the `people` who were tracked into the frame, sets
/// right or drops those who have drifted, and adds those whom it finds.
void search_people(const Frame& frame, const PoseModel& model, const Detector& detector, IdTracker& tracker,
                   std::vector<Track>& people, const RunBatch& run);

}  // namespace posescope
