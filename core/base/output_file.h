#pragma once

#include <cstdio>
#include <optional>

#include "base/write_lock.h"

namespace posescope {

/// Tells how a job ended. A partial result never gets the name of a whole one.
enum class Ending { whole, partial };

/// `OutputFile` is a file that takes its name only once it is whole and on the disk, so that a failed job leaves an
/// existing file as it was. Until then a.csv is a.partial.csv, where it can be found after a kill. "-" is standard
/// output. That, other descriptors, pipes and devices are written in place.
class OutputFile {
 public:
  /// A file that is written in one go is `hidden` until then, since it gains nothing from being seen.
  explicit OutputFile(const fs::path& path, bool hidden = false);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  void flush();

  /// Bytes that have been written can be changed in a file, but not in a pipe or under `>>`.
  bool can_overwrite() const { return start_ >= 0; }
  void overwrite(int64_t offset, std::string_view bytes);

  /// Gives the file its name now, for formats that can be read while they grow. An existing file waits beside it as
  /// NAME.previous. Unless the job ends whole, the name is given back. No other job can write it meanwhile.
  void publish();

  /// Returns a line that says where things are, if the result could not take its name.
  std::string commit(Ending ending = Ending::whole);

  /// Returns the descriptor, for libraries that do their own writing.
  int descriptor() const { return fileno(file_); }

  /// Returns where the bytes are until `commit`. The path is empty if they are written in place.
  const fs::path& working_path() const { return working_; }

 private:
  std::string name_;
  bool hidden_;
  int64_t start_ = -1;  // Our bytes begin here in the file.
  fs::path path_, working_, previous_;
  std::FILE* file_ = nullptr;
  std::optional<WriteLock> lock_;
};

void write_file(const fs::path& path, std::string_view bytes);

/// Returns the open descriptor that a name such as "-", /dev/stdout or /dev/fd/63 stands for.
std::optional<int> descriptor_named(const fs::path& path);

/// Renames onto `to`, or onto what it links to. The file there passes on its permissions.
void replace_file(const fs::path& from, const fs::path& to);

/// Joins `stem` and `extension`, with a number between them if that name is taken.
fs::path unused_name(const fs::path& stem, const std::string& extension = "");

/// Returns a hidden name beside `path` that no other writer uses.
fs::path scratch_name(const fs::path& path);

}  // namespace posescope
