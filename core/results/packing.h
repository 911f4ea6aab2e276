#pragma once

#include "results/result.h"

// Temporary results are read several times over, so they are kept as plain bytes, which take a tenth of JSON's time.
// Only the process that packed them can unpack them.
namespace posescope {

/// Keeps the crops too, but no picture and no heatmap.
std::string packed(Result result);

Result unpacked(std::string_view bytes, const Header& header);

}  // namespace posescope
