#pragma once

#include <sys/stat.h>

#include "base/files.h"

namespace posescope {

/// `InputFile` is a regular file that is open for reading. Replacing it under the same name leaves this one as it was.
class InputFile {
 public:
  /// Fails with the cause if the file is missing, unreadable or empty.
  explicit InputFile(const fs::path& path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  const std::string name;

  /// Returns the size that the file had when it was opened.
  int64_t size() const { return status_.st_size; }

  int descriptor() const { return descriptor_; }

  /// Tells whether the file has been written to since it was opened.
  bool has_changed() const;

  /// Reads `most` bytes from `offset` on, or fewer if the file ends before that.
  std::string read(int64_t offset, int64_t most) const;

 private:
  int descriptor_;
  struct stat status_ {};
};

/// Reads a whole file. One that is larger than `most_bytes` is refused before anything is read.
Bytes read_file(const fs::path& path, int64_t most_bytes);

/// Reads enough of a file's start to tell what kind of file it is.
std::string read_file_start(const fs::path& path);

/// Fails with the cause if the file is missing, unreadable or empty.
inline void require_readable(const fs::path& path) { const InputFile opened(path); }

}  // namespace posescope
