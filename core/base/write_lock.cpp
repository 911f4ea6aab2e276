#include "base/write_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/error.h"

namespace posescope {

WriteLock::WriteLock(const fs::path& path) : file_(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (file_ >= 0) flock(file_, LOCK_SH);
}

WriteLock::~WriteLock() {
  if (file_ >= 0) close(file_);
}

void WriteLock::require_free(const fs::path& path, const std::string& name) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return;
  const bool held = flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  close(file);
  if (held) fail("{}: another job is still writing this", name);
}

}  // namespace posescope
