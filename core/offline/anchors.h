#pragma once

#include "results/corrections.h"

// Ids come from the program and the weights, and may differ after an upgrade. So a correction is tied to places. In
// these functions, the motion is as the corrections before this one have left it.
namespace posescope {

std::span<const Sample> samples_between(const Motion& motion, int id, int64_t first_frame, int64_t last_frame);

/// Returns whoever fits the anchor best, or null if nobody has more than this IoU.
const Sample* sample_at(const Anchor& anchor, const Motion& motion, float least_iou);

/// Returns the correction with an anchor for each person whom it names.
Correction anchored(Correction correction, const Motion& motion);

/// Returns the correction for the people who are at its anchors, or nothing if someone isn't there. A merge or an
/// exchange that is no longer needed comes back with `other` equal to `id`.
std::optional<Correction> refitted(Correction correction, const Motion& motion);

}  // namespace posescope
