#include "base/output_file.h"

#include <atomic>
#include <cerrno>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utility>

#include "base/error.h"
#include "base/standard_output.h"
#include "base/text.h"

namespace posescope {
namespace {

bool is_descriptor(const fs::path& path) {
  std::error_code ignored;
  return fs::equivalent(path.parent_path(), "/dev/fd", ignored);
}

/// Resolves links, even to a file that doesn't exist yet.
fs::path target_of(const fs::path& name) {
  constexpr int most_links = 40;
  fs::path path = fs::absolute(name);
  std::error_code ignored;
  for (int links = 0; !is_descriptor(path) && fs::is_symlink(path, ignored); ++links) {
    if (links == most_links) fail_with_errno(name.native(), ELOOP);
    path = path.parent_path() / fs::read_symlink(path);
  }
  return path;
}

fs::path partial_name(const fs::path& path) {
  constexpr size_t longest_stem = 230;  // A name may have 255 bytes in all.
  const std::string stem = path.stem().string();
  return unused_name(path.parent_path() / ((stem.size() > longest_stem ? "" : stem + ".") + "partial"),
                     path.extension().string());
}

/// Returns once a file, or a folder's list of names, is on the disk. Some file systems can't promise that.
void put_on_disk(const fs::path& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return;
#ifdef __APPLE__
  const bool synced = fcntl(file, F_FULLFSYNC) == 0 || fsync(file) == 0;  // Its fsync stops at the drive's cache.
#else
  const bool synced = fsync(file) == 0;
#endif
  const int cause = errno;
  close(file);
  if (!synced && cause != EINVAL && cause != ENOTSUP) fail_with_errno(path.native(), cause);
}

void pass_on_permissions(const fs::path& from, const fs::path& to) {
  struct stat status {};
  if (stat(from.c_str(), &status) != 0) return;
  // Only root may give a file away, and some file systems have no owners or modes.
  if (chown(to.c_str(), status.st_uid, status.st_gid) != 0) std::ignore = chown(to.c_str(), -1, status.st_gid);
  chmod(to.c_str(), status.st_mode & ACCESSPERMS);
}

}  // namespace

fs::path scratch_name(const fs::path& path) {
  static std::atomic<int> count;
  return path.parent_path() / fmt::format(".posescope-{}-{}.part", getpid(), count++);
}

fs::path unused_name(const fs::path& stem, const std::string& extension) {
  fs::path path = stem.string() + extension;
  for (int copy = 2; fs::exists(fs::symlink_status(path)); ++copy)
    path = fmt::format("{}-{}{}", stem.string(), copy, extension);
  return path;
}

std::optional<int> descriptor_named(const fs::path& path) {
  if (path == "-") return fileno(standard_output());
  const fs::path target = target_of(path);
  const auto number = is_descriptor(target) ? parse_number(target.filename().string()) : std::nullopt;
  if (!number || *number < 0 || *number >= 1e9) return std::nullopt;
  return *number == STDOUT_FILENO ? fileno(standard_output()) : static_cast<int>(*number);
}

void replace_file(const fs::path& from, const fs::path& to) {
  const fs::path target = target_of(to);
  pass_on_permissions(target, from);
  if (fs::exists(target)) put_on_disk(from);
  fs::rename(from, target);
}

OutputFile::OutputFile(const fs::path& path, bool hidden)
    : name_(path == "-" ? "standard output" : path.string()), hidden_(hidden) {
  if (const std::optional<int> descriptor = descriptor_named(path)) {
    // Opening the descriptor by name would lose its place, and erase a file under >>.
    file_ = fdopen(dup(*descriptor), "wb");
  } else if (fs::exists(path) && !fs::is_regular_file(path)) {
    file_ = std::fopen(path.c_str(), "wb");
  } else {
    path_ = target_of(path);
    if (!fs::is_directory(path_.parent_path())) fail("{}: there is no folder {}", name_, path_.parent_path().string());
    if (fs::exists(path_) && access(path_.c_str(), W_OK) != 0) fail_with_errno(name_);
    WriteLock::require_free(path_, name_);
    working_ = hidden ? scratch_name(path_) : partial_name(path_);
    file_ = std::fopen(working_.c_str(), "wbx");
    if (file_ != nullptr) pass_on_permissions(path_, working_);
  }
  if (file_ == nullptr) fail_with_errno(name_);
  struct stat status {};
  const bool is_regular = fstat(descriptor(), &status) == 0 && S_ISREG(status.st_mode);
  if (is_regular && (fcntl(descriptor(), F_GETFL) & O_APPEND) == 0) start_ = lseek(descriptor(), 0, SEEK_CUR);
}

OutputFile::~OutputFile() {
  if (file_ != nullptr) std::fclose(file_);
  std::error_code ignored;
  if (!working_.empty()) fs::remove(working_, ignored);
  if (!previous_.empty()) fs::rename(previous_, path_, ignored);
}

void OutputFile::write(std::string_view bytes) {
  if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), file_) != bytes.size()) fail_with_errno(name_);
}

void OutputFile::flush() {
  if (std::fflush(file_) != 0) fail_with_errno(name_);
}

void OutputFile::overwrite(int64_t offset, std::string_view bytes) {
  flush();
  if (pwrite(descriptor(), bytes.data(), bytes.size(), start_ + offset) != std::ssize(bytes)) fail_with_errno(name_);
}

void OutputFile::publish() {
  flush();
  if (working_ == path_) return;
  lock_.emplace(working_);
  WriteLock::require_free(path_, name_);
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

std::string OutputFile::commit(Ending ending) {
  // A partial result is worth keeping even if its last bytes found no room.
  const bool closed = std::fclose(file_) == 0;
  file_ = nullptr;
  if (!closed && ending == Ending::whole) fail_with_errno(name_);
  if (working_.empty()) return "";
  const bool published = working_ == path_;
  if (ending == Ending::whole) {
    // A series has thousands of small files, which are worth the wait only if they replace others.
    if (!hidden_ || fs::exists(path_)) put_on_disk(working_);
    if (!published) {
      WriteLock::require_free(path_, name_);
      fs::rename(working_, path_);
    }
    working_.clear();
    const fs::path previous = std::exchange(previous_, {});
    if (!hidden_) put_on_disk(path_.parent_path());
    if (!previous.empty()) fs::remove(previous);
    lock_.reset();
    return "";
  }
  fs::path partial = std::exchange(working_, {});
  if (published) {
    partial = partial_name(path_);
    fs::rename(path_, partial);
    if (!previous_.empty()) fs::rename(std::exchange(previous_, {}), path_);
  }
  lock_.reset();
  if (!fs::exists(path_)) return "The unfinished result is " + partial.string();
  return fmt::format("{} is as it was, and the unfinished result is {}", name_, partial.string());
}

void write_file(const fs::path& path, std::string_view bytes) {
  OutputFile file(path, true);
  file.write(bytes);
  file.commit();
}

}  // namespace posescope
