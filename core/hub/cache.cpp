#include "hub/cache.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"

namespace posescope {
namespace {

std::string folder_name(const std::string& name) {
  if (!is_hub_name(name)) fail("'{}' is not a Hugging Face name, which is like owner/model", name);
  return "models--" + join(split(name, '/'), "--");
}

}  // namespace

bool is_hub_name(std::string_view name) {
  const auto valid = [](const std::string& part) {
    const auto allowed = [](char c) {
      return std::isalnum(c, std::locale::classic()) || c == '-' || c == '_' || c == '.';
    };
    return !part.empty() && part[0] != '.' && part.find("..") == std::string::npos &&
           part.find("--") == std::string::npos && std::ranges::all_of(part, allowed);
  };
  const std::vector<std::string> parts = split(name, '/');
  return parts.size() == 2 && std::ranges::all_of(parts, valid);
}

bool is_hash(std::string_view text) {
  return (text.size() == 40 || text.size() == 64) &&
         text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

HubCache::HubCache()
    : home(path_variable("HF_HOME", cache_home() / "huggingface")),
      folder(path_variable("HF_HUB_CACHE", path_variable("HUGGINGFACE_HUB_CACHE", home / "hub"))) {}

fs::path HubCache::folder_of(const std::string& name) const { return folder / folder_name(name); }

std::optional<fs::path> HubCache::find(const std::string& name, const WantedFiles& wanted, bool certain) const {
  const fs::path model = folder_of(name);
  const std::string commit = first_word(model / "refs" / "main");
  const fs::path snapshot = model / "snapshots" / commit;
  bool known = true;
  const auto get = [&](const std::string& file) -> std::optional<fs::path> {
    if (fs::exists(snapshot / file)) return snapshot / file;
    known &= fs::exists(model / ".no_exist" / commit / file);
    return std::nullopt;
  };
  if (is_hash(commit) && wanted(get) && (known || !certain)) return snapshot;
  return std::nullopt;
}

std::optional<fs::path> HubCache::find_file(const std::string& name, const std::string& file) const {
  std::error_code ignored;
  for (const auto& snapshot : fs::directory_iterator(folder_of(name) / "snapshots", ignored)) {
    if (fs::exists(snapshot.path() / file, ignored)) return snapshot.path() / file;
  }
  return std::nullopt;
}

std::vector<std::string> HubCache::names() const {
  std::set<std::string> names;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder, ignored)) {
    std::string folder_name = entry.path().filename().string();
    constexpr std::string_view prefix = "models--";
    const size_t dashes = folder_name.find("--", prefix.size());
    if (!folder_name.starts_with(prefix) || dashes == std::string::npos) continue;
    const std::string name = folder_name.replace(dashes, 2, "/").substr(prefix.size());
    if (is_hub_name(name)) names.insert(name);
  }
  return {names.begin(), names.end()};
}

}  // namespace posescope
