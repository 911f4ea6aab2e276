#include "offline/find_source.h"

#include "base/error.h"
#include "media/fingerprint.h"
#include "media/source.h"

namespace posescope {
namespace {

/// Tells whether there is such a file, folder or series, and it is not one of our own annotated outputs.
bool is_clean_source(const fs::path& path) {
  if (const std::optional<Series> series = Series::parse(path)) {
    const std::vector<fs::path> files = series->files();
    return !files.empty() && !is_annotated(files[0]);
  }
  return fs::is_directory(path) || (fs::is_regular_file(path) && !is_annotated(path));
}

fs::path first_picture_of(const ResultFile& result_file) {
  const std::vector<int64_t> frames = result_file.frames();
  return frames.empty() ? fs::path() : fs::path(result_file.results(frames[0])[0].frame.file).filename();
}

/// Every place is an absolute path, so that results from someone else can't point at a camera or a URL.
std::vector<fs::path> places_for_source(const ResultFile& result_file, const fs::path& own_path) {
  const SourceInfo& source = result_file.header.source;
  const fs::path folder = fs::absolute(own_path).parent_path(), name = fs::path(source.name).filename();
  std::vector<fs::path> places;
  if (!source.path.empty()) places.push_back(source.path);
  if (!name.empty() && name != "." && name != "..") {
    if (folder / name != source.path) places.push_back(folder / name);
    const fs::path demo = data_folder() / "demo.mp4";
    if (name == demo.filename() && open_video(demo, ignore_warning)->info.size == source.size) places.push_back(demo);
    if (own_path.stem() != name.stem())
      places.push_back((folder / own_path.filename()).replace_extension(name.extension()));
  }
  if (source.kind == SourceKind::pictures) {
    const fs::path picture = folder / first_picture_of(result_file);
    if (fs::is_regular_file(picture) && !is_annotated(picture)) places.push_back(folder);
  }
  std::erase_if(places, std::not_fn(is_clean_source));
  return places;
}

bool fits_fingerprint(const SourceInfo& made, const fs::path& place) {
  try {
    return explain_other_source(made, open_source(SourceSpec(place).timed_as(made), ignore_warning)->info).empty();
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

std::optional<SourceSpec> find_source(const ResultFile& result_file, const fs::path& own_path) {
  const std::vector<fs::path> places = places_for_source(result_file, own_path);
  if (places.empty()) return std::nullopt;
  for (const fs::path& place : places) {
    if (places.size() == 1 || fits_fingerprint(result_file.header.source, place)) return SourceSpec(place);
  }
  return SourceSpec(places[0]);
}

SourceSpec source_around(const ResultFile& result_file, const fs::path& picked) {
  const SourceInfo& source = result_file.header.source;
  const fs::path file = fs::absolute(picked), series = file.parent_path() / fs::path(source.name).filename();
  if (first_picture_of(result_file).empty() || source.frames == 1) return SourceSpec(file);
  return SourceSpec(source.kind == SourceKind::pictures ? file.parent_path() : series);
}

}  // namespace posescope
