#include "base/json.h"

#include "base/error.h"
#include "base/input_file.h"
#include "base/limits.h"

namespace posescope {
namespace {

/// Checks syntax and depth without building anything. The library's filtering parser takes quadratic time.
struct Checker final : nlohmann::json_sax<Json> {
  int depth = 0;

  bool enter() {
    if (++depth > limits::json_depth) fail("JSON is nested deeper than the limit of {}", limits::json_depth);
    return true;
  }
  bool leave() { return --depth >= 0; }
  bool start_object(size_t) override { return enter(); }
  bool start_array(size_t) override { return enter(); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }
  bool null() override { return true; }
  bool boolean(bool) override { return true; }
  bool number_integer(number_integer_t) override { return true; }
  bool number_unsigned(number_unsigned_t) override { return true; }
  bool number_float(number_float_t, const string_t&) override { return true; }
  bool string(string_t&) override { return true; }
  bool binary(binary_t&) override { return true; }
  bool key(string_t&) override { return true; }
  bool parse_error(size_t position, const std::string&, const Json::exception&) override {
    fail("not valid UTF-8 JSON at byte {}", position);
  }
};

}  // namespace

void refuse_foreign_text(std::string_view text) {
  if (text.starts_with('<') || text.starts_with("version ")) fail_as_foreign(text, "JSON");
}

Json parse_json(std::string_view text) {
  refuse_foreign_text(text);
  if (std::ssize(text) > limits::header_bytes)
    fail("JSON is larger than the limit of {} MB", limits::header_bytes >> 20);
  Checker checker;
  Json::sax_parse(text, &checker);
  return Json::parse(text);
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
