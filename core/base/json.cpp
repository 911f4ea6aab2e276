#include "base/json.h"

#include "base/error.h"
#include "base/input_file.h"
#include "base/limits.h"

namespace posescope {
namespace {

/// The library parses to any depth without recursion, but it copies and prints with that.
void require_shallow(const Json& value, int depth) {
  if (depth > limits::json_depth) fail("JSON is nested deeper than the limit of {}", limits::json_depth);
  for (const Json& item : value) {
    if (item.is_structured()) require_shallow(item, depth + 1);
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
  try {
    Json json = Json::parse(text);
    require_shallow(json, 1);
    return json;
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
