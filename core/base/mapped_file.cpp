#include "base/mapped_file.h"

#include <atomic>
#include <cerrno>
#include <csignal>
#include <mutex>
#include <set>
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"
#include "base/input_file.h"
#include "base/limits.h"

namespace posescope {
namespace {

struct Mapping {
  explicit Mapping(const fs::path& path) : file(path) {}

  const InputFile file;
  char* data = nullptr;
  std::atomic<bool> lost = false;

  size_t size() const { return static_cast<size_t>(file.size()); }
};

/// It is never destroyed, since a static may own a mapping.
struct Mappings {
  std::mutex mutex;
  std::set<Mapping*> all;
  struct sigaction handler_before {};
}* mappings = nullptr;

/// Touching a page that its file no longer has raises SIGBUS. This puts zeros there, so that the reader can go on to
/// its check. The signal comes from the reading itself, so its thread never holds the lock.
void recover(int, siginfo_t* fault, void*) {
  const std::lock_guard lock(mappings->mutex);
  const auto* address = static_cast<const char*>(fault->si_addr);
  for (Mapping* mapping : mappings->all) {
    if (address < mapping->data || address >= mapping->data + mapping->size()) continue;
    mapping->lost = true;
    if (mmap(mapping->data, mapping->size(), PROT_READ, MAP_PRIVATE | MAP_ANON | MAP_FIXED, -1, 0) != MAP_FAILED)
      return;
  }
  sigaction(SIGBUS, &mappings->handler_before, nullptr);
  raise(SIGBUS);
}

struct Unmap {
  Mapping* mapping;

  void operator()(const void*) const {
    const std::lock_guard lock(mappings->mutex);
    mappings->all.erase(mapping);
    munmap(mapping->data, mapping->size());
    delete mapping;
  }
};

}  // namespace

void allow_mapped_files() {
  mappings = new Mappings;
  struct sigaction action {};
  action.sa_flags = SA_SIGINFO;
  action.sa_sigaction = recover;
  sigaction(SIGBUS, &action, &mappings->handler_before);
}

Bytes load_weights(const fs::path& path) {
  auto mapping = std::make_unique<Mapping>(path);
  if (mappings == nullptr || mapping->file.size() < least_mapped_bytes) return read_file(path, limits::graph_bytes);
  void* data = mmap(nullptr, mapping->size(), PROT_READ, MAP_PRIVATE, mapping->file.descriptor(), 0);
  if (data == MAP_FAILED) fail_with_errno(path.native());
  mapping->data = static_cast<char*>(data);
  const std::lock_guard lock(mappings->mutex);
  mappings->all.insert(mapping.get());
  const std::string_view bytes(mapping->data, mapping->size());
  return {bytes, std::shared_ptr<const void>(data, Unmap{mapping.release()})};
}

bool has_changed(const std::shared_ptr<const void>& owner) {
  const Unmap* mapped = std::get_deleter<Unmap>(owner);
  return mapped != nullptr && (mapped->mapping->lost || mapped->mapping->file.has_changed());
}

void require_unchanged(const std::shared_ptr<const void>& owner) {
  if (has_changed(owner))
    fail("{} changed while it was in use; open it again", std::get_deleter<Unmap>(owner)->mapping->file.name);
}

bool is_mapped(const std::shared_ptr<const void>& owner) { return std::get_deleter<Unmap>(owner) != nullptr; }

void release_pages(const std::shared_ptr<const void>& owner, const void* data, size_t size) {
  if (!is_mapped(owner)) return;
  require_unchanged(owner);
  const size_t into_page = reinterpret_cast<uintptr_t>(data) % static_cast<size_t>(getpagesize());
  madvise(const_cast<char*>(static_cast<const char*>(data)) - into_page, size + into_page, MADV_DONTNEED);
}

}  // namespace posescope
