#pragma once

#include <optional>
#include <vector>

#include "base/callbacks.h"
#include "base/files.h"
#include "models/http.h"

namespace posescope {

/// Like "owner/model". Such a name can't leave the cache's folder.
bool is_hub_name(std::string_view name);

/// The Hugging Face hub, and the cache that its own Python client keeps, in the same layout.
class Hub {
 public:
  /// Set from HF_ENDPOINT, HF_TOKEN, HF_HUB_OFFLINE, HF_HUB_CACHE and HF_HOME.
  Hub();

  std::string endpoint, token;
  bool offline;
  fs::path cache;

  /// The model's folder, if the cache has all these files.
  std::optional<fs::path> cached(const std::string& name, const std::vector<std::string>& files) const;

  /// The same, after downloading what is missing. An interrupted download goes on where it stopped.
  fs::path fetch(const std::string& name, const std::vector<std::string>& files, const Progress& progress) const;

  /// Every model in the cache.
  std::vector<std::string> cached_names() const;

 private:
  struct Remote {
    std::string url, commit, hash;
    int64_t size;  // negative if unknown
  };

  fs::path folder_of(const std::string& name) const;
  Response follow(Request request, bool off_the_hub) const;
  Remote look_up(const std::string& url, const Progress& progress) const;
  void download(const Remote& remote, const fs::path& blob, const std::string& label, const Progress& progress) const;
};

}  // namespace posescope
