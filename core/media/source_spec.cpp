#include "media/source_spec.h"

#include "base/text.h"

namespace posescope {
namespace {

bool is_number(const std::string& name) {
  return !name.empty() && name.size() < 5 && name.find_first_not_of("0123456789") == std::string::npos;
}

bool on_disk(const std::string& name) {
  std::error_code ignored;
  return fs::exists(name, ignored);
}

fs::path path_of(const std::string& text) {
  if (text == "-") return "/dev/stdin";
  if (text == "demo" && !on_disk(text)) return data_folder() / "demo.mp4";
  return text;
}

}  // namespace

SourceSpec::SourceSpec(const std::string& text, double capture_rate) : text(text), capture_rate(capture_rate) {
  // A file keeps its name even if that looks like a camera's number or a URL.
  if (is_number(text) && !on_disk(text)) {
    kind = Kind::camera;
    camera_number = std::stoi(text);
    return;
  }
  if (text.find("://") != std::string::npos && !on_disk(text)) {
    kind = Kind::stream;
    return;
  }
  path = path_of(text);
  std::error_code ignored;
  const fs::file_status status = fs::status(path, ignored);
  series = Series::parse(path);
  if (extension_of(path) == ".jsonl")
    kind = Kind::results;
  else if (fs::is_fifo(status) || fs::is_socket(status))
    kind = Kind::pipe;
  else if (series)
    kind = Kind::series;
  else if (fs::is_directory(status))
    kind = Kind::folder;
}

fs::path SourceSpec::lasting_path() const {
  if (path == data_folder() / "demo.mp4") return {};
  // Qt's file dialog can't follow "..". Only the folders are resolved, so a link keeps its own name.
  const fs::path whole = fs::absolute(path);
  std::error_code error;
  const fs::path folder = fs::weakly_canonical(whole.parent_path(), error);
  return error ? whole : (folder / whole.filename()).lexically_normal();
}

bool SourceSpec::exists() const {
  if (is_camera_or_stream() || text == "demo" || text == "-") return true;
  if (series && !series->numbers().empty()) return true;
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

std::string SourceSpec::shown_name() const { return kind == Kind::stream ? without_secrets(text) : text; }

}  // namespace posescope
