#pragma once

#include <optional>
#include <vector>

#include "base/files.h"

namespace posescope {

/// `Archive` is a zip archive, which is what MMDeploy's downloads and MediaPipe's .task files are. Nothing is written
/// to disk.
class Archive {
 public:
  explicit Archive(Bytes file);

  /// These are the names of the archive's files, without those that macOS adds.
  std::vector<std::string> names;

  /// Fails if there is no such file, or it is damaged or past the limit.
  Bytes read(const std::string& name) const;

  /// Returns the one file whose name ends so. Fails if there is none, or several.
  std::string only(std::string_view ending) const;

 private:
  Bytes file_;
};

}  // namespace posescope
