#include "base/output_file.h"

#include <atomic>
#include <cerrno>
#include <unistd.h>
#include <utility>

#include "base/error.h"

namespace posescope {

fs::path scratch_name(const fs::path& path) {
  static std::atomic<int> count;
  return path.parent_path() / fmt::format(".posescope-{}-{}.part", getpid(), count++);
}

OutputFile::OutputFile(const fs::path& path) : name_(path.string()) {
  if (path == "-") {
    name_ = "standard output";
    file_ = fdopen(dup(STDOUT_FILENO), "wb");
  } else if (fs::exists(path) && !fs::is_regular_file(path)) {
    path_ = working_ = path;
    file_ = std::fopen(path.c_str(), "wb");
  } else {
    path_ = fs::weakly_canonical(fs::absolute(path));  // write through a link, and keep it
    if (!fs::is_directory(path_.parent_path())) fail("{}: there is no folder {}", name_, path.parent_path().string());
    if (fs::exists(path_) && access(path_.c_str(), W_OK) != 0) fail_with_errno();
    working_ = scratch_name(path_);
    file_ = std::fopen(working_.c_str(), "wb");
  }
  if (file_ == nullptr) fail_with_errno();
}

OutputFile::~OutputFile() {
  if (file_ != nullptr) std::fclose(file_);
  std::error_code ignored;
  if (working_ != path_) fs::remove(working_, ignored);
  if (!previous_.empty()) fs::rename(previous_, path_, ignored);
}

void OutputFile::fail_with_errno() const { fail("{}: {}", name_, std::generic_category().message(errno)); }

void OutputFile::write(std::string_view bytes) {
  if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), file_) != bytes.size()) fail_with_errno();
}

void OutputFile::flush() {
  if (std::fflush(file_) != 0) fail_with_errno();
}

void OutputFile::publish() {
  flush();
  if (working_ == path_) return;
  if (fs::exists(path_)) {
    fs::path aside = path_;
    do aside += ".previous";
    while (fs::exists(aside));
    fs::rename(path_, aside);
    previous_ = aside;
  }
  fs::rename(working_, path_);
  working_ = path_;
}

void OutputFile::commit() {
  if (std::fclose(std::exchange(file_, nullptr)) != 0) fail_with_errno();
  if (working_ != path_) fs::rename(working_, path_);
  working_ = path_;
  if (!previous_.empty()) fs::remove(std::exchange(previous_, {}));
}

void write_file(const fs::path& path, std::string_view bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace posescope
