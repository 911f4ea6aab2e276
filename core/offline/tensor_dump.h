#pragma once

#include "inference/lane.h"

namespace posescope {

/// Writes one tensor of the lane's network per frame, to a numbered series. The first axis counts the people.
/// With no name, the tensor is the heatmaps.
std::unique_ptr<Writer> open_tensor_dump(const fs::path& pattern, const std::string& tensor, const Lane& lane,
                                         int threads);

}  // namespace posescope
