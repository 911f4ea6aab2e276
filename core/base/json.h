#pragma once

#include <nlohmann/json.hpp>

#include "base/files.h"

namespace posescope {

using Json = nlohmann::json;
using OrderedJson = nlohmann::ordered_json;

/// Fails on a web page or a Git LFS pointer, which a failed download leaves in place of a JSON file.
void refuse_foreign_text(std::string_view text);

/// Parses within the limits on size and nesting.
Json parse_json(std::string_view text);
Json read_json(const fs::path& path);

/// Writes the JSON as one line. Bytes that are not UTF-8, as file names may have, become U+FFFD.
std::string to_text(const OrderedJson& json);

/// Returns a whole number from `least` to `most`, or fails with a message that names `what`.
int64_t whole_number(const Json& value, std::string_view what, int64_t least, int64_t most);

}  // namespace posescope
