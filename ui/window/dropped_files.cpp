#include "window/dropped_files.h"

#include "base/error.h"
#include "media/source.h"

namespace posescope {

std::vector<SourceSpec> dropped_sources(const QList<QUrl>& urls, const Warn& warn) {
  std::vector<SourceSpec> sources;
  for (const QUrl& url : urls) {
    const SourceSpec source((url.isLocalFile() ? url.toLocalFile() : url.toString()).toStdString());
    std::optional<FolderContents> folder;
    try {
      if (source.kind == SourceSpec::Kind::folder) folder.emplace(source.path);
    } catch (const Error& error) {
      warn(error.what());
    }
    if (!folder || folder->videos.empty()) {
      sources.push_back(source);
      continue;
    }
    for (const fs::path& video : folder->videos) sources.emplace_back(video);
    std::vector<fs::path>& left = folder->others;
    left.insert(left.end(), folder->pictures.begin(), folder->pictures.end());
    if (!left.empty())
      warn(fmt::format("{}: passed over {}{}", last_name(source.path), last_name(left[0]),
                       left.size() > 1 ? fmt::format(" and {} more", left.size() - 1) : ""));
  }
  return sources;
}

}  // namespace posescope
