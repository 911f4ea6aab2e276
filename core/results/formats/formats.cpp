#include "results/formats/formats.h"

#include <algorithm>
#include <set>
#include <sys/stat.h>

#include "base/error.h"
#include "base/series.h"
#include "base/text.h"

namespace posescope {
namespace {

/// Every name of a file shares its device and its inode.
using FileIdentity = std::pair<dev_t, ino_t>;

std::optional<FileIdentity> identity_of(const fs::path& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return FileIdentity(status.st_dev, status.st_ino);
}

bool is_osc(const Output& output) { return output.path.starts_with("osc://"); }

}  // namespace

bool Format::has_extension_of(const fs::path& path) const {
  return std::ranges::count(extensions, extension_of(path)) > 0;
}

const Format& format_of(const Output& output, const std::vector<Format>& formats) {
  std::string name = output.format;
  if (is_osc(output)) name = "osc";
  if (name.empty() && descriptor_named(output.path)) name = "jsonl";
  std::vector<std::string> names;
  for (const Format& format : formats) {
    if (format.name == name || (name.empty() && format.has_extension_of(output.path) && !format.by_name_only))
      return format;
    names.push_back(format.name);
  }
  fail("{}: {}; --format takes {}", output.path,
       name.empty() ? "its extension names no format" : fmt::format("there is no format '{}'", name),
       join(names, ", "));
}

const std::vector<Format>& data_formats() {
  static const std::vector<Format> formats{jsonl_format(),    csv_format(),        angles_format(), motion_format(),
                                           summary_format(),  deeplabcut_format(), bvh_format(),    coco_format(),
                                           openpose_format(), osc_format()};
  return formats;
}

void check_outputs(const std::vector<Output>& outputs, const std::vector<Format>& formats, const SourceInfo& source,
                   size_t lanes) {
  std::set<FileIdentity> inputs;
  for (const fs::path& input : source.files) {
    if (const auto identity = identity_of(input)) inputs.insert(*identity);
  }
  std::set<fs::path> seen;
  for (const Output& output : outputs) {
    const Format& format = format_of(output, formats);
    if (format.one_lane && lanes > 1) fail("{}: the {} format holds one lane, not {}", output.path, format.name, lanes);
    const std::optional<int> descriptor = descriptor_named(output.path);
    const fs::path path =
        descriptor ? fs::path(fmt::format("/dev/fd/{}", *descriptor)) : fs::weakly_canonical(fs::absolute(output.path));
    if (!seen.insert(path).second) fail("{}: this output is named twice", output.path);
    if (is_osc(output)) continue;
    const fs::path folder = (path.has_filename() ? path : path.parent_path()).parent_path();
    if (!fs::is_directory(folder)) fail("{}: there is no folder {}", output.path, folder.string());
    const std::optional<Series> series = Series::parse(path);
    for (const fs::path& file : series ? series->files() : std::vector{path}) {
      if (const auto identity = identity_of(file); identity && inputs.contains(*identity))
        fail("{}: this output is also the input{}", output.path, series ? " " + file.filename().string() : "");
    }
  }
}

Writers open_writers(const std::vector<Output>& outputs, const std::vector<Format>& formats, const Header& header) {
  check_outputs(outputs, formats, header.source, header.lanes.size());
  Writers writers;
  for (const Output& output : outputs) writers.push_back(format_of(output, formats).open(output.path, header));
  return writers;
}

}  // namespace posescope
