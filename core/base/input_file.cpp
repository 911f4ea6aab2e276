#include "base/input_file.h"

#include <algorithm>
#include <fcntl.h>
#include <unistd.h>

#include "base/error.h"

namespace posescope {
namespace {

std::pair<time_t, long> written_at(const struct stat& status) {
#ifdef __APPLE__
  return {status.st_mtimespec.tv_sec, status.st_mtimespec.tv_nsec};
#else
  return {status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
#endif
}

}  // namespace

InputFile::InputFile(const fs::path& path) : name(path.string()) {
  // Opening a pipe would wait for its writer, so the kind of file is checked first.
  if (stat(path.c_str(), &status_) != 0) fail_with_errno(name);
  if (S_ISDIR(status_.st_mode)) fail_with_errno(name, EISDIR);
  if (!S_ISREG(status_.st_mode)) fail("{}: this is a pipe or device, where a file is needed", name);
  if (status_.st_size == 0) fail("{}: the file is empty", name);
  descriptor_ = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor_ < 0) fail_with_errno(name);
}

InputFile::~InputFile() { close(descriptor_); }

bool InputFile::has_changed() const {
  struct stat now {};
  return fstat(descriptor_, &now) != 0 || now.st_size != status_.st_size || written_at(now) != written_at(status_);
}

std::string InputFile::read(int64_t offset, int64_t most) const {
  constexpr int64_t most_per_call = 1 << 30;  // macOS refuses to read 2 GB at once.
  std::string bytes(std::clamp<int64_t>(size() - offset, 0, most), '\0');
  for (int64_t done = 0; done < std::ssize(bytes);) {
    const ssize_t count =
        pread(descriptor_, &bytes[done], std::min<int64_t>(std::ssize(bytes) - done, most_per_call), offset + done);
    if (count < 0) fail_with_errno(name);
    if (count == 0) bytes.resize(done);
    done += count;
  }
  return bytes;
}

Bytes read_file(const fs::path& path, int64_t most_bytes) {
  const InputFile file(path);
  if (file.size() > most_bytes)
    fail("{}: the file is larger than the limit of {} MB", file.name, (most_bytes + 1) >> 20);
  const auto bytes = std::make_shared<const std::string>(file.read(0, file.size()));
  if (file.has_changed()) fail("{} changed while it was read; open it again", file.name);
  return {*bytes, bytes};
}

std::string read_file_start(const fs::path& path) { return InputFile(path).read(0, 1 << 20); }

}  // namespace posescope
