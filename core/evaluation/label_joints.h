#pragma once

#include <span>

#include "evaluation/labels.h"

namespace posescope {

/// Tells which of COCO's joints a label's numbers stand for.
struct LabelJoints {
  std::vector<int> places;  // Each joint of the label has its place among COCO's, or -1 if it is none of them.
  bool assumed = false;     // The order comes from the count alone.

  /// Matches names in any usual spelling. There are no places if none is COCO's. Fails if a name that it doesn't know
  /// may stand for a joint of COCO's that is missing.
  static LabelJoints named(const std::vector<std::string>& names, const Warn& warn);

  /// Assumes COCO's order for this many joints with no names. Fails unless a known skeleton of that size begins with
  /// COCO's.
  static LabelJoints counted(size_t count);

  /// Returns COCO's 17 keypoints, from the x, y and visibility of each of the label's joints. Fails if their count
  /// doesn't fit.
  std::vector<Keypoint> keypoints(std::span<const float> values) const;
};

/// Fails if the people's faces are not where COCO's order puts them, since that order was only assumed.
void require_coco_order(const Labels& labels);

}  // namespace posescope
