#pragma once

#include "results/result_file.h"

namespace posescope {

/// Returns a copy of unsmoothed results in which each person is smoothed both ways in time, so that nothing trails.
std::shared_ptr<ResultFile> zero_lag_copy(const ResultFile& unsmoothed, const Progress& progress);

}  // namespace posescope
