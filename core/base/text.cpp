#include "base/text.h"

#include <algorithm>
#include <locale>
#include <regex>
#include <sstream>

namespace posescope {
namespace {

/// Digits gain their count as a prefix, so that plain comparison orders them by value.
std::string natural_key(std::string_view text) {
  std::string key;
  for (size_t at = 0; at < text.size();) {
    const size_t end = std::min(text.find_first_not_of("0123456789", at), text.size());
    if (end == at) {
      key += text[at++];
      continue;
    }
    const size_t first = std::min(text.find_first_not_of('0', at), end);
    key.append(1, '0').append(1, static_cast<char>(end - first)).append(text.substr(first, end - first));
    at = end;
  }
  return key;
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = std::tolower(c, std::locale::classic());
  return lower;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts(1);
  for (const char c : text) {
    if (c == separator)
      parts.emplace_back();
    else
      parts.back() += c;
  }
  return parts;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (size_t i = 0; i < parts.size(); ++i) text.append(i > 0 ? separator : "").append(parts[i]);
  return text;
}

std::optional<double> parse_number(std::string_view text) {
  std::istringstream stream{std::string(text)};
  stream.imbue(std::locale::classic());
  double value = 0;
  if (stream >> value && (stream >> std::ws).eof()) return value;
  return std::nullopt;
}

std::string without_secrets(const std::string& url) {
  constexpr size_t longest = 500;  // The library's matching takes stack in proportion to the text.
  // A password with / ? or # in it leaves something after a colon that can't be a port. A URL that was taken for a path
  // has lost a slash.
  static const std::regex login(R"((://?)([^/?#]*@|[^/?#:\[]*:[0-9]*[^0-9/?#].*@))"), query("[?#].*"),
      in_path("((pass(word|wd)?|pwd?|token|key|secret)=)[^/&;]*", std::regex::icase);
  if (url.size() > longest && url.find('@', longest) != std::string::npos) return "the stream";
  const std::string bare = std::regex_replace(url.substr(0, longest), login, "$1");
  return std::regex_replace(std::regex_replace(bare, query, ""), in_path, "$1…");
}

std::string without_controls(std::string_view text, std::string_view kept) {
  std::string clean;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool is_c0 = (byte < ' ' || byte == 0x7f) && kept.find(c) == std::string_view::npos;
    const bool is_c1 = byte >= 0x80 && byte < 0xa0 && clean.ends_with('\xc2');  // In UTF-8, these take two bytes.
    if (is_c1) clean.pop_back();
    clean += is_c0 || is_c1 ? ' ' : c;
  }
  return clean;
}

bool natural_less(std::string_view a, std::string_view b) {
  return std::pair(natural_key(lower_case(a)), a) < std::pair(natural_key(lower_case(b)), b);
}

}  // namespace posescope
