#include "models/model_spec.h"

#include "base/error.h"
#include "base/files.h"

namespace posescope {

ModelSpec::ModelSpec(const std::string& text) : text(text), name(text) {
  // A file's own name may look like a setting, so settings are taken off its end only until such a file exists.
  std::error_code ignored;
  while (!fs::exists(name, ignored)) {
    const size_t colon = name.rfind(':'), equals = name.find('=', colon);
    if (equals == std::string::npos) break;
    settings.emplace(name.substr(colon + 1, equals - colon - 1), name.substr(equals + 1));
    name.resize(colon);
  }
}

ModelSpec ModelSpec::of(const std::string& name, const ModelSettings& settings) {
  ModelSpec spec;
  spec.text = spec.name = name;
  spec.settings = settings;
  for (const auto& [key, value] : settings) spec.text += fmt::format(":{}={}", key, value);
  return spec;
}

fs::file_time_type ModelSpec::last_written() const {
  std::error_code ignored;
  fs::file_time_type newest = fs::last_write_time(name, ignored);
  if (!fs::is_directory(name, ignored)) return newest;
  newest = fs::file_time_type::min();
  for (const fs::directory_entry& file : fs::directory_iterator(name, ignored))
    newest = std::max(newest, file.last_write_time(ignored));
  return newest;
}

}  // namespace posescope
