#pragma once

#include "media/source_spec.h"
#include "results/result_file.h"

namespace posescope {

/// Returns the video, picture or folder that these results were made from. It looks at their stated path, beside them
/// and around them. Where none of those fits the fingerprint, it returns the first, so that the caller can say why.
std::optional<SourceSpec> find_source(const ResultFile& result_file, const fs::path& own_path);

/// Returns the source that the user means by picking this file, which may be one picture of a folder or a series.
SourceSpec source_around(const ResultFile& result_file, const fs::path& picked);

}  // namespace posescope
