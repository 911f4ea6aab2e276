#pragma once

#include "base/json.h"
#include "results/result.h"

// These functions write and parse the lines of a .jsonl result file.
namespace posescope {

/// The source's path is written relative to the `folder` of the results.
OrderedJson to_json(const Header& header, const fs::path& folder);
OrderedJson to_json(const Result& result, const Header& header);

OrderedJson to_json(const FrameRange& range);
FrameRange parse_range(const Json& json);
OrderedJson to_json(const Scale& scale);
Scale parse_scale(const Json& json);

/// The source's path comes back as it was written.
Header parse_header(const Json& line);
Result parse_result(const Json& line, const Header& header);

}  // namespace posescope
