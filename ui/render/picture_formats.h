#pragma once

#include "render/painter.h"
#include "results/formats/formats.h"

namespace posescope {

Format figure_format(const Overlay& overlay);

/// Returns the data formats, and those that hold pictures.
std::vector<Format> all_formats(const Overlay& overlay);

}  // namespace posescope
