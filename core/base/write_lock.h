#pragma once

#include "base/files.h"

namespace posescope {

/// Tells other jobs, in any process, that a file or folder is still being written. It stays with the file when that is
/// renamed, and ends with the process. On a file system without locks it does nothing.
class WriteLock {
 public:
  explicit WriteLock(const fs::path& path);
  WriteLock(const WriteLock&) = delete;
  WriteLock& operator=(const WriteLock&) = delete;
  ~WriteLock();

  /// Fails, under the output's `name`, if a job holds a lock on the path.
  static void require_free(const fs::path& path, const std::string& name);

 private:
  int file_;
};

}  // namespace posescope
