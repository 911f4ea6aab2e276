#include "models/families.h"

#include <algorithm>
#include <fnmatch.h>

#include "base/error.h"
#include "base/input_file.h"
#include "base/text.h"
#include "models/default_model.h"
#include "models/files/family.h"
#include "models/foreign_files.h"
#include "models/mediapipe/blazepose.h"
#include "models/vitpose/vitpose.h"

namespace posescope {
namespace {

/// The first family that recognises a name gets it.
std::vector<Family>& families() {
  static std::vector<Family> table{blazepose_family(), file_family(), vitpose_family()};
  return table;
}

const Family* find_family(const ModelSpec& spec) {
  for (const Family& family : families()) {
    if ((spec.settings.empty() || family.takes_settings) && family.recognises(spec.name)) return &family;
  }
  return nullptr;
}

const Family& family_of(const ModelSpec& spec) {
  refuse_foreign_model(spec.name);
  if (const Family* family = find_family(spec)) return *family;
  if (!fs::exists(spec.name) && spec == default_model())
    fail("your default model '{}' is gone; posescope models use {} goes back to the built-in one", spec.name,
         built_in_model.name);
  if (!fs::exists(spec.name) && !names_a_model(ModelSpec::of(spec.name, {})))
    fail(
        "model '{}' is no file or folder; the models are {}, the others that posescope models lists, and Hugging Face "
        "names such as {}",
        spec.name, built_in_model.name, example_hub_name());
  if (!spec.settings.empty()) fail("{}: only ONNX and TFLite networks take settings", spec.name);
  const std::string start = read_file_start(spec.name);
  return with_context(spec.name,
                      [&]() -> const Family& { fail_as_foreign(start, join_families(&Family::files, ", or ")); });
}

}  // namespace

const ModelSpec built_in_model = ModelSpec::of(blazepose, {});

void add_family(Family family) { families().insert(families().begin(), std::move(family)); }

std::string join_families(std::string Family::*text, std::string_view separator) {
  std::vector<std::string> parts;
  for (const Family& family : families()) {
    if (!(family.*text).empty()) parts.push_back(family.*text);
  }
  return join(parts, separator);
}

bool names_a_model(const ModelSpec& spec) { return find_family(spec) != nullptr; }

bool looks_like_a_model(const fs::path& path) {
  if (is_foreign_model(path)) return true;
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

std::shared_ptr<PoseModel> load_model(const ModelSpec& spec, const Progress& progress, const Parts& parts) {
  const fs::file_time_type written = spec.last_written();
  std::shared_ptr<PoseModel> model = family_of(spec).load(spec, progress);
  model->written = written;
  model->name = spec.text;
  model->parts = parts.within(model->optional_parts);
  model->add_part_outputs();
  if (model->crop_convention.empty()) model->crop_convention = spec.text;
  return model;
}

std::vector<BareNetwork> load_networks(const ModelSpec& spec, const Progress& progress) {
  const Family& family = family_of(spec);
  if (family.networks) return family.networks(spec, progress);
  return {{"pose", family.load(spec, progress)->graph}};
}

std::optional<BareNetwork> resized_for(const Shape& shape, const ModelSpec& spec, const BareNetwork& network,
                                       const Progress& progress) {
  const Shape& present = network.graph.shape(network.graph.inputs.at(0));
  if (!network.has_free_size() || shape.size() != 4 || spec.settings.contains("size")) return std::nullopt;
  const size_t rows = has_channels_last(present) ? 1 : 2;
  if (shape[rows] == present[rows] && shape[rows + 1] == present[rows + 1]) return std::nullopt;
  ModelSettings settings = spec.settings;
  settings["size"] = fmt::format("{}x{}", shape[rows + 1], shape[rows]);
  return load_networks(ModelSpec::of(spec.name, settings), progress)[0];
}

std::optional<FileDescription> describe_file(const ModelSpec& spec, const Progress& progress) {
  const Family& family = family_of(spec);
  return family.describe ? std::optional(family.describe(spec, progress)) : std::nullopt;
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
                        [](const ListedModel& model) { return model.name == built_in_model.name; });
  return models;
}

ModelSpec detector_for(const ModelSpec& model, const ModelSpec& detector) {
  if (!detector.empty()) return detector;
  for (const Family& family : families()) {
    const std::string paired = family.detector ? family.detector(model.name) : "";
    if (!paired.empty()) return ModelSpec::of(paired, {});
  }
  return ModelSpec::of(blazepose, {});
}

std::string example_hub_name() { return usual_vitpose; }

std::string model_title(const ModelSpec& spec) {
  const char* suffix = spec.settings.empty() ? "" : ", adjusted";
  for (const Family& family : families()) {
    if (const auto title = family.title ? family.title(spec.name) : std::nullopt) return *title + suffix;
  }
  return last_name(spec.name) + suffix;
}

std::string lasting_name(const ModelSpec& spec) {
  std::error_code ignored;
  if (spec.name == built_in_model.name || !fs::exists(spec.name, ignored)) return spec.text;
  return ModelSpec::of(fs::absolute(spec.name), spec.settings).text;
}

}  // namespace posescope
