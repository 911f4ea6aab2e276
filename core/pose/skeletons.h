#pragma once

#include "pose/person.h"

namespace posescope {

/// "L_Eye" and "Left Eye" become "left_eye".
std::string joint_name(const std::string& label);

/// The skeleton that models with this many joints have: COCO's 17, a hand's 21, Halpe's 26 or COCO-WholeBody's 133.
/// Any other count gives numbered joints and no edges.
std::shared_ptr<const Skeleton> usual_skeleton(int64_t joints);

}  // namespace posescope
