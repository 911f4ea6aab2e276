#pragma once

#include <cstdio>

#include "base/files.h"

namespace posescope {

/// A file that takes its name only once it is whole, so that a failed job leaves an existing file as it was.
/// "-" is standard output. That, pipes and devices are written in place.
class OutputFile {
 public:
  explicit OutputFile(const fs::path& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  void flush();

  /// Gives the file its name now, for formats that can be read while they grow. An existing file waits beside it as
  /// NAME.previous, and returns if the job fails.
  void publish();
  void commit();

  /// Where the bytes are until `commit`, for libraries that open the file themselves.
  const fs::path& working_path() const { return working_; }

 private:
  [[noreturn]] void fail_with_errno() const;

  std::string name_;
  fs::path path_, working_, previous_;
  std::FILE* file_ = nullptr;
};

void write_file(const fs::path& path, std::string_view bytes);

/// A name beside `path` that no other writer uses.
fs::path scratch_name(const fs::path& path);

}  // namespace posescope
