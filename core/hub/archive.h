#pragma once

#include <optional>
#include <vector>

#include "base/files.h"

namespace posescope {

/// A zip archive, which is what MMDeploy's downloads and MediaPipe's .task files are. Nothing is written to disk.
class Archive {
 public:
  explicit Archive(Bytes file);

  /// Of its files, without those that macOS adds.
  std::vector<std::string> names;

  /// Fails if there is no such file, or it is damaged or past the limit.
  Bytes read(const std::string& name) const;

  /// The one file whose name ends so. Fails if there is none, or several.
  std::string only(std::string_view ending) const;

 private:
  Bytes file_;
};

}  // namespace posescope
