#include "base/json.h"

#include "base/error.h"
#include "base/input_file.h"
#include "base/limits.h"

namespace posescope {
namespace {

/// Refuses before any memory is spent. The library's own ways take quadratic time, or as long as the parsing.
void require_shallow(std::string_view text) {
  int depth = 0;
  bool in_string = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    if (letter == '"') in_string = !in_string;
    if (in_string && letter == '\\') ++i;
    if (in_string) continue;
    if (letter == ']' || letter == '}') --depth;
    if (letter == '[' || letter == '{') ++depth;
    if (depth > limits::json_depth) fail("JSON is nested deeper than the limit of {}", limits::json_depth);
  }
}

}  // namespace

void refuse_foreign_text(std::string_view text) {
  if (text.starts_with('<') || text.starts_with("version ")) fail_as_foreign(text, "JSON");
}

Json parse_json(std::string_view text) {
  refuse_foreign_text(text);
  if (std::ssize(text) > limits::header_bytes)
    fail("JSON is larger than the limit of {} MB", limits::header_bytes >> 20);
  require_shallow(text);
  try {
    return Json::parse(text);
  } catch (const Json::parse_error& error) {
    fail("not valid UTF-8 JSON at byte {}", error.byte);
  } catch (const Json::out_of_range&) {
    fail("not valid JSON: a number is too large");
  }
}

Json read_json(const fs::path& path) {
  const Bytes bytes = read_file(path, limits::header_bytes);
  return with_context(path.string(), [&] { return parse_json(bytes.view); });
}

std::string to_text(const OrderedJson& json) {
  return json.dump(-1, ' ', false, OrderedJson::error_handler_t::replace);
}

int64_t whole_number(const Json& value, std::string_view what, int64_t least, int64_t most) {
  const double number = value.is_number() ? value.get<double>() : NAN;
  if (!(number >= static_cast<double>(least) && number <= static_cast<double>(most)) || number != std::floor(number)) {
    fail("{} must be a whole number from {} to {}, not {:.40}", what, least, most, value.dump());
  }
  return static_cast<int64_t>(number);
}

}  // namespace posescope
