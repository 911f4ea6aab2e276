#pragma once

#include "media/source.h"

namespace posescope {

/// Returns the source with its times in real seconds, if the spec or the file says that it is slow motion.
std::unique_ptr<Source> in_real_seconds(std::unique_ptr<Source> source, const SourceSpec& spec);

}  // namespace posescope
