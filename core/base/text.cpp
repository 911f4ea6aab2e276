#include "base/text.h"

#include <algorithm>
#include <locale>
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

bool natural_less(std::string_view a, std::string_view b) {
  return std::pair(natural_key(lower_case(a)), a) < std::pair(natural_key(lower_case(b)), b);
}

}  // namespace posescope
