#pragma once

#include "base/json.h"
#include "results/result.h"

// These functions write and parse the lines of a .jsonl result file.
namespace posescope {

OrderedJson to_json(const Header& header);
OrderedJson to_json(const Result& result, const Header& header);

Header parse_header(const Json& line);
Result parse_result(const Json& line, const Header& header);

}  // namespace posescope
