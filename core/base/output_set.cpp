#include "base/output_set.h"

#include <utility>

#include "base/error.h"

namespace posescope {
namespace {

fs::path new_folder(const fs::path& name) {
  fs::path folder = unused_name(name);
  std::error_code error;
  fs::create_directory(folder, error);
  if (error) fail("{}: {}", folder.string(), error.message());
  return folder;
}

}  // namespace

OutputSet::OutputSet(fs::path folder, std::string prefix, std::vector<fs::path> older, Stale stale)
    : folder_(std::move(folder)), prefix_(std::move(prefix)), older_(std::move(older)), stale_(stale) {
  const fs::path whole = fs::absolute(folder_ / ".").lexically_normal().parent_path();
  const fs::path inside = folder_ / (prefix_ + "partial"), beside = whole.string() + "." + prefix_ + "partial";
  for (const fs::path& usual : {inside, beside}) {
    // A job that was killed leaves its folder, so one that still runs may have the next number.
    fs::path taken = usual;
    for (int copy = 2; fs::exists(taken); taken = fmt::format("{}-{}", usual.string(), copy++))
      WriteLock::require_free(taken, (folder_ / (prefix_ + "*")).string());
  }
  waiting_ = new_folder(fs::exists(whole) ? inside : beside);
  lock_.emplace(waiting_);
}

OutputSet::~OutputSet() {
  std::error_code ignored;
  if (!waiting_.empty()) fs::remove_all(waiting_, ignored);
}

std::string OutputSet::commit(Ending ending) {
  const fs::path waiting = std::exchange(waiting_, {});
  if (ending == Ending::partial) {
    return fmt::format("The {}unfinished result is in {}",
                       older_.empty() ? "" : "older files are as they were, and the ", waiting.string());
  }

  std::erase_if(older_,
                [&](const fs::path& file) { return fs::exists(waiting / file.filename()) || !fs::exists(file); });
  if (!folder_.empty()) fs::create_directory(folder_);
  for (const fs::path& file : std::vector<fs::path>(fs::directory_iterator(waiting), {}))
    replace_file(file, folder_ / file.filename());
  fs::remove(waiting);
  if (older_.empty() || stale_ == Stale::removed) {
    for (const fs::path& file : older_) fs::remove(file);
    return "";
  }
  const fs::path aside = new_folder(folder_ / (prefix_ + "previous"));
  for (const fs::path& file : older_) fs::rename(file, aside / file.filename());
  return fmt::format("Older files that would have continued the series are now in {}", aside.string());
}

}  // namespace posescope
