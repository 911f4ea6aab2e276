#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "base/files.h"

namespace posescope {

/// Tells whether the name is like "owner/model". Such a name can't leave the cache's folder.
bool is_hub_name(std::string_view name);

/// Commits and hashes from the server become file names, so they may be nothing else.
bool is_hash(std::string_view text);

/// Gives the path of one of a model's files, or nothing if the model has no such file.
using GetFile = std::function<std::optional<fs::path>(const std::string& file)>;

/// Asks for a model's files one by one, since one may name the others. Returns whether it got all that it needs.
using WantedFiles = std::function<bool(const GetFile& get)>;

/// `HubCache` is the cache that Hugging Face's own Python client keeps, in the same layout.
struct HubCache {
  /// The folders come from HF_HUB_CACHE, HUGGINGFACE_HUB_CACHE and HF_HOME.
  HubCache();

  fs::path home, folder;

  fs::path folder_of(const std::string& name) const;

  /// Returns the model's folder, if the cache has these files. If `certain`, it must also know that the others don't
  /// exist.
  std::optional<fs::path> find(const std::string& name, const WantedFiles& wanted, bool certain = false) const;

  /// Finds a file in any of the repository's commits, which is safe if the file's name tells its version.
  std::optional<fs::path> find_file(const std::string& name, const std::string& file) const;

  /// Returns every model in the cache.
  std::vector<std::string> names() const;
};

}  // namespace posescope
