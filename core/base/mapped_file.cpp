// Mapped files, which another program may shorten or rewrite while they are in use.
#include <atomic>
#include <cerrno>
#include <csignal>
#include <fcntl.h>
#include <mutex>
#include <set>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/files.h"

namespace posescope {
namespace {

struct Mapping {
  std::string name;
  int file;
  struct stat status;
  char* data;
  std::atomic<bool> lost = false;

  size_t size() const { return static_cast<size_t>(status.st_size); }
};

std::pair<time_t, long> written_at(const struct stat& status) {
#ifdef __APPLE__
  return {status.st_mtimespec.tv_sec, status.st_mtimespec.tv_nsec};
#else
  return {status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
#endif
}

/// Touching a page that its file no longer has raises SIGBUS. This puts zeros there, so that the reader can go on to
/// its check. The signal comes from the reading itself, so its thread never holds the lock.
class Guard {
 public:
  /// It is never destroyed, since a static may own a mapping.
  static Guard& instance() {
    static Guard& guard = *new Guard;
    return guard;
  }

  void watch(Mapping* mapping) {
    const std::lock_guard lock(mutex_);
    mappings_.insert(mapping);
  }
  void forget(Mapping* mapping) {
    const std::lock_guard lock(mutex_);
    mappings_.erase(mapping);
  }

 private:
  Guard() {
    struct sigaction action {};
    action.sa_flags = SA_SIGINFO;
    action.sa_sigaction = [](int, siginfo_t* fault, void*) { instance().recover(static_cast<char*>(fault->si_addr)); };
    sigaction(SIGBUS, &action, &before_);
  }

  void recover(const char* address) {
    const std::lock_guard lock(mutex_);
    for (Mapping* mapping : mappings_) {
      if (address < mapping->data || address >= mapping->data + mapping->size()) continue;
      mapping->lost = true;
      if (mmap(mapping->data, mapping->size(), PROT_READ, MAP_PRIVATE | MAP_ANON | MAP_FIXED, -1, 0) != MAP_FAILED)
        return;
    }
    sigaction(SIGBUS, &before_, nullptr);
    raise(SIGBUS);
  }

  std::mutex mutex_;
  std::set<Mapping*> mappings_;
  struct sigaction before_ {};
};

struct Unmap {
  Mapping* mapping;

  void operator()(const void*) const {
    Guard::instance().forget(mapping);
    munmap(mapping->data, mapping->size());
    close(mapping->file);
    delete mapping;
  }
};

}  // namespace

Bytes map_file(const fs::path& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) fail_with_errno(path.native());
  if (S_ISDIR(status.st_mode)) fail_with_errno(path.native(), EISDIR);
  if (!S_ISREG(status.st_mode)) fail("{}: this is a pipe or device, where a file is needed", path.string());
  if (status.st_size == 0) fail("{}: the file is empty", path.string());
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) fail_with_errno(path.native());
  void* data = mmap(nullptr, static_cast<size_t>(status.st_size), PROT_READ, MAP_PRIVATE, file, 0);
  if (const int code = errno; data == MAP_FAILED) {
    close(file);
    fail_with_errno(path.native(), code);
  }
  auto* mapping = new Mapping{path.string(), file, status, static_cast<char*>(data)};
  Guard::instance().watch(mapping);
  return {{mapping->data, mapping->size()}, std::shared_ptr<const void>(data, Unmap{mapping})};
}

bool has_changed(const std::shared_ptr<const void>& owner) {
  const Unmap* mapped = std::get_deleter<Unmap>(owner);
  if (mapped == nullptr) return false;
  const Mapping& mapping = *mapped->mapping;
  struct stat now {};
  return mapping.lost || fstat(mapping.file, &now) != 0 || now.st_size != mapping.status.st_size ||
         written_at(now) != written_at(mapping.status);
}

void require_unchanged(const std::shared_ptr<const void>& owner) {
  if (has_changed(owner))
    fail("{} changed while it was in use; open it again", std::get_deleter<Unmap>(owner)->mapping->name);
}

bool is_mapped(const std::shared_ptr<const void>& owner) { return std::get_deleter<Unmap>(owner) != nullptr; }

void release_pages(const std::shared_ptr<const void>& owner, const void* data, size_t size) {
  if (!is_mapped(owner)) return;
  require_unchanged(owner);
  const size_t into_page = reinterpret_cast<uintptr_t>(data) % static_cast<size_t>(getpagesize());
  madvise(const_cast<char*>(static_cast<const char*>(data)) - into_page, size + into_page, MADV_DONTNEED);
}

}  // namespace posescope
