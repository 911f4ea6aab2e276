#pragma once

#include "base/callbacks.h"
#include "hub/cache.h"
#include "hub/http.h"

namespace posescope {

/// Downloads from the Hugging Face hub as its own Python client does.
class Hub {
 public:
  /// The settings come from the Python client's environment variables.
  Hub();

  HubCache cache;
  std::string endpoint, token;
  bool offline, symbolic_links;
  double first_wait_seconds = 1;  // The wait before each further try doubles, up to eight times this.

  /// Returns the model's folder, after downloading what is missing. An interrupted download goes on where it stopped.
  fs::path fetch(const std::string& name, const WantedFiles& wanted, const Progress& progress) const;

  /// Returns what to say of a model that is not in the cache.
  std::string absence() const;

 private:
  struct Remote {
    std::string url, commit;
    std::string hash;   // The hash is "" if the model has no such file.
    int64_t size = -1;  // The size is negative if it is unknown.
  };

  void retrying(const std::function<void()>& attempt, const int64_t& furthest, const Progress& progress) const;
  Response request_with_redirects(Request request, bool off_the_hub) const;
  Remote look_up(const std::string& url, const Progress& progress) const;
  void download(const Remote& remote, const fs::path& partial, std::FILE* file, const std::string& label,
                const Progress& progress) const;
  void store(const Remote& remote, const fs::path& blob, const fs::path& target, const Progress& progress) const;
};

}  // namespace posescope
