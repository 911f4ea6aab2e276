#include "base/series.h"

#include <algorithm>
#include <charconv>

#include "base/error.h"

namespace posescope {

std::optional<Series> Series::parse(const fs::path& pattern) {
  std::error_code ignored;
  if (fs::exists(pattern, ignored)) return std::nullopt;
  const std::string name = pattern.filename().string();
  for (size_t at = name.find('%'); at != std::string::npos; at = name.find('%', at + 1)) {
    const std::string_view rest = std::string_view(name).substr(at + 1);
    const bool padded = rest.size() >= 3 && rest[0] == '0' && rest[1] >= '1' && rest[1] <= '9' && rest[2] == 'd';
    if (padded || rest.starts_with('d')) {
      return Series{pattern.parent_path(), name.substr(0, at), std::string(rest.substr(padded ? 3 : 1)),
                    padded ? rest[1] - '0' : 1};
    }
  }
  return std::nullopt;
}

fs::path Series::file(int64_t number) const {
  return folder / fmt::format("{}{:0{}}{}", prefix, number, digits, suffix);
}

std::vector<int64_t> Series::numbers() const {
  std::vector<int64_t> found;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder.empty() ? "." : folder, ignored)) {
    const std::string name = entry.path().filename().string();
    if (!name.starts_with(prefix)) continue;
    int64_t number = -1;
    std::from_chars(name.data() + prefix.size(), name.data() + name.size(), number);
    if (number >= 0 && file(number).filename() == name) found.push_back(number);
  }
  std::ranges::sort(found);
  return found;
}

std::vector<fs::path> Series::files() const {
  std::vector<fs::path> found;
  for (const int64_t number : numbers()) found.push_back(file(number));
  return found;
}

std::vector<int64_t> Series::unbroken_numbers() const {
  std::vector<int64_t> found = numbers();
  if (found.empty()) fail("{}: no file of this numbered series exists", file(0).string());
  const auto gap = std::ranges::adjacent_find(found, [](int64_t a, int64_t b) { return b != a + 1; });
  if (gap != found.end()) fail("{} is missing: the series has a gap", file(*gap + 1).string());
  return found;
}

}  // namespace posescope
