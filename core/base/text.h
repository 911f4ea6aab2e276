#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace posescope {

std::string lower_case(std::string_view text);
std::vector<std::string> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator);

/// Returns the whole of `text` as a number, whatever the locale.
std::optional<double> parse_number(std::string_view text);

/// Returns a URL without its login, its query and any password in its path.
std::string without_secrets(const std::string& url);

/// Puts a space for each control character, which could break a line or drive a terminal, except for those in `kept`.
std::string without_controls(std::string_view text, std::string_view kept = "");

/// Orders digits by value, so that "2.jpg" comes before "10.jpg".
bool natural_less(std::string_view a, std::string_view b);

}  // namespace posescope
