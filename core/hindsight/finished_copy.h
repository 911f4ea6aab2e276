#pragma once

#include "results/result_file.h"

namespace posescope {

/// Returns a copy of tracked results in which each person is measured. With `smooth`, they are first smoothed both ways
/// in time, so that nothing trails.
std::shared_ptr<ResultFile> finished_copy(const ResultFile& tracked, bool smooth, const Progress& progress);

}  // namespace posescope
