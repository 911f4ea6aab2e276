#include "models/families.h"

#include <algorithm>
#include <fnmatch.h>

#include "base/error.h"
#include "base/text.h"
#include "models/mediapipe/blazepose.h"
#include "models/onnx/family.h"
#include "models/vitpose/vitpose.h"

namespace posescope {
namespace {

/// The first that recognises a name gets it.
std::vector<Family>& families() {
  static std::vector<Family> table{blazepose_family(), onnx_family(), vitpose_family()};
  return table;
}

const Family& family_of(const std::string& name) {
  for (const Family& family : families()) {
    if (family.recognises(name)) return family;
  }
  const std::string path = split_settings(name).first;
  if (!fs::exists(path) && !names_a_model(path))
    fail(
        "model '{}' is no file or folder; the models are {}, the others that posescope models lists, and Hugging Face "
        "names such as {}",
        path, default_model, example_hub_name());
  if (path != name) fail("{}: only ONNX networks take settings", path);
  const Bytes file = map_file(name);
  return with_context(name,
                      [&]() -> const Family& { fail_as_foreign(file.view, join_families(&Family::files, ", or ")); });
}

}  // namespace

const std::string default_model = blazepose;

std::pair<std::string, ModelSettings> split_settings(const std::string& name) {
  std::pair<std::string, ModelSettings> parts{name, {}};
  std::string& rest = parts.first;
  std::error_code ignored;
  while (!fs::exists(rest, ignored)) {  // a file's own name may look like that
    const size_t colon = rest.rfind(':'), equals = rest.find('=', colon);
    if (equals == std::string::npos) break;
    parts.second.emplace(rest.substr(colon + 1, equals - colon - 1), rest.substr(equals + 1));
    rest.resize(colon);
  }
  return parts;
}

std::string with_settings(const std::string& name, const ModelSettings& settings) {
  std::string whole = name;
  for (const auto& [key, value] : settings) whole += fmt::format(":{}={}", key, value);
  return whole;
}

void add_family(Family family) { families().insert(families().begin(), std::move(family)); }

std::string join_families(std::string Family::*text, std::string_view separator) {
  std::vector<std::string> parts;
  for (const Family& family : families()) {
    if (!(family.*text).empty()) parts.push_back(family.*text);
  }
  return join(parts, separator);
}

bool names_a_model(const std::string& name) {
  return std::ranges::any_of(families(), [&](const Family& family) { return family.recognises(name); });
}

bool looks_like_a_model(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) {
    return std::any_of(fs::directory_iterator(path, ignored), {}, [&](const fs::path& file) {
      return file.stem() == "end2end" || extension_of(file) == ".safetensors";
    });
  }
  return std::ranges::any_of(split(join_families(&Family::file_pattern, " "), ' '), [&](const std::string& pattern) {
    return fnmatch(pattern.c_str(), lower_case(path.filename().string()).c_str(), 0) == 0;
  });
}

std::shared_ptr<PoseModel> load_model(const std::string& name, const Progress& progress, const Parts& parts) {
  std::shared_ptr<PoseModel> model = family_of(name).load(name, progress);
  model->name = name;
  model->add_parts(parts);
  if (model->crop_convention.empty()) model->crop_convention = name;
  return model;
}

std::vector<Network> load_networks(const std::string& name, const Progress& progress) {
  const Family& family = family_of(name);
  if (family.networks) return family.networks(name, progress);
  return {{"pose", family.load(name, progress)->graph}};
}

fs::path fetch_model(const std::string& name, const Progress& progress) {
  for (const Family& family : families()) {
    if (const auto folder = family.fetch ? family.fetch(name, progress) : std::nullopt) return *folder;
  }
  fail("'{}' is not a Hugging Face name, which is like owner/model, nor one that posescope models lists", name);
}

std::vector<ListedModel> listed_models() {
  std::vector<ListedModel> models;
  for (const Family& family : families()) {
    if (family.list) std::ranges::copy(family.list(), std::back_inserter(models));
  }
  std::stable_partition(models.begin(), models.end(),
                        [](const ListedModel& model) { return model.name == default_model; });
  return models;
}

std::string detector_for(const std::string& model, const std::string& detector) {
  if (!detector.empty()) return detector;
  for (const Family& family : families()) {
    if (std::string paired = family.detector ? family.detector(split_settings(model).first) : ""; !paired.empty())
      return paired;
  }
  return blazepose;
}

std::string example_hub_name() { return usual_vitpose; }

std::string model_title(const std::string& name) {
  const auto [bare, settings] = split_settings(name);
  if (!settings.empty()) return model_title(bare) + ", adjusted";
  for (const Family& family : families()) {
    if (const auto title = family.title ? family.title(name) : std::nullopt) return *title;
  }
  return last_name(name);
}

std::string lasting_name(const std::string& name) {
  const auto [bare, settings] = split_settings(name);
  std::error_code ignored;
  return bare != default_model && fs::exists(bare, ignored) ? with_settings(fs::absolute(bare), settings) : name;
}

}  // namespace posescope
