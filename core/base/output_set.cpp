#include "base/output_set.h"

#include <utility>

#include "base/error.h"

namespace posescope {
namespace {

fs::path new_folder(const fs::path& name) {
  while (true) {  // Another job may take the name first.
    fs::path folder = unused_name(name);
    std::error_code error;
    if (fs::create_directory(folder, error)) return folder;
    if (error) fail("{}: {}", folder.string(), error.message());
  }
}

}  // namespace

OutputSet::OutputSet(fs::path folder, std::string prefix, ListOlder list_older, Stale stale)
    : folder_(std::move(folder)), prefix_(std::move(prefix)), list_older_(std::move(list_older)), stale_(stale) {
  const fs::path bare = (folder_ / "").parent_path();  // This is the folder's name without a slash at its end.
  const bool exists = folder_.empty() || fs::exists(bare);
  if (exists && !folder_.empty() && !fs::is_directory(bare))
    fail("{}: a folder is needed, and this is a file", bare.string());
  waiting_ = new_folder(exists ? folder_ / (prefix_ + "partial") : fs::path(bare.string() + "." + prefix_ + "partial"));
}

OutputSet::~OutputSet() {
  std::error_code ignored;
  if (!waiting_.empty()) fs::remove_all(waiting_, ignored);
}

std::string OutputSet::commit(Ending ending) {
  const fs::path waiting = std::exchange(waiting_, {});
  std::vector<fs::path> older = list_older_();
  if (ending == Ending::partial) {
    return fmt::format("The {}unfinished result is in {}",
                       older.empty() ? "" : "older files are as they were, and the ", waiting.string());
  }

  std::erase_if(older, [&](const fs::path& file) { return fs::exists(waiting / file.filename()); });
  if (!folder_.empty()) fs::create_directory(folder_);
  for (const fs::path& file : std::vector<fs::path>(fs::directory_iterator(waiting), {}))
    replace_file(file, folder_ / file.filename());
  fs::remove(waiting);
  if (older.empty() || stale_ == Stale::removed) {
    for (const fs::path& file : older) fs::remove(file);
    return "";
  }
  const fs::path aside = new_folder(folder_ / (prefix_ + "previous"));
  for (const fs::path& file : older) fs::rename(file, aside / file.filename());
  return fmt::format("Older files that would have continued the series are now in {}", aside.string());
}

}  // namespace posescope
