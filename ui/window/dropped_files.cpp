#include "window/dropped_files.h"

#include <QDir>
#include <QMimeDatabase>

#include "base/text.h"
#include "media/source.h"

namespace posescope {
namespace {

std::vector<std::string> videos_in(const QString& folder) {
  std::vector<std::string> videos;
  for (const QFileInfo& file : QDir(folder).entryInfoList(QDir::Files)) {
    const std::string path = file.filePath().toStdString();
    if (QMimeDatabase().mimeTypeForFile(file).name().startsWith("video/") && !is_annotated(path))
      videos.push_back(path);
  }
  std::ranges::sort(videos, natural_less);
  return videos;
}

}  // namespace

std::vector<SourceSpec> dropped_sources(const QList<QUrl>& urls) {
  std::vector<SourceSpec> sources;
  for (const QUrl& url : urls) {
    const QString name = url.isLocalFile() ? url.toLocalFile() : url.toString();
    const std::vector<std::string> videos = QFileInfo(name).isDir() ? videos_in(name) : std::vector<std::string>();
    if (videos.empty()) sources.emplace_back(name.toStdString());
    for (const std::string& video : videos) sources.emplace_back(video);
  }
  return sources;
}

}  // namespace posescope
