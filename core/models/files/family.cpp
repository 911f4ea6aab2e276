// ONNX and TFLite networks are found in a file, in MMDeploy's folder or zip, or under a published name.
#include "models/files/family.h"

#include <algorithm>

#include "base/error.h"
#include "base/input_file.h"
#include "base/limits.h"
#include "hub/archive.h"
#include "models/decoders/whole_frame_model.h"
#include "models/files/file_network.h"
#include "models/files/published.h"
#include "models/proof.h"
#include "models/search/by_boxes.h"
#include "onnx/import/file.h"
#include "tflite/reader.h"

namespace posescope {
namespace {

const std::string deployed_network = "end2end.onnx", pipeline_file = "pipeline.json";

bool recognises(const std::string& name) {
  const fs::path path = name;
  if (fs::is_directory(path))
    return fs::exists(path / deployed_network) ||
           (find_published(path) != nullptr && !fs::exists(path / "config.json"));
  const std::string extension = extension_of(path);
  return find_published(path) != nullptr ||
         ((extension == ".onnx" || extension == ".tflite" || extension == ".zip") && fs::exists(path));
}

ModelSettings read_pipeline(const Bytes& file) {
  return with_context(pipeline_file, [&] { return settings_in_pipeline(parse_json(file.view)); });
}

FileSource from_zip(const Bytes& zip) {
  const Archive archive(zip);
  const fs::path network = archive.only(".onnx"), pipeline = network.parent_path() / pipeline_file;
  const auto external = [archive, network, read = std::map<std::string, Bytes>()](const std::string& location) mutable {
    if (!read.contains(location)) read.emplace(location, archive.read(network.parent_path() / location));
    return read.at(location);
  };
  return {std::make_shared<onnx::File>(archive.read(network), external),
          {},
          std::ranges::count(archive.names, pipeline.string()) > 0 ? read_pipeline(archive.read(pipeline))
                                                                   : ModelSettings()};
}

/// In a folder of several networks, a pipeline is only that of the one with MMDeploy's name.
FileSource from_onnx(const fs::path& path, const Bytes& bytes) {
  FileSource source{std::make_shared<onnx::File>(bytes, onnx::from_folder_of(path))};
  const fs::path folder = fs::absolute(path).parent_path();
  const auto is_network = [](const fs::path& other) {
    return extension_of(other) == ".onnx" && !other.filename().string().starts_with('.');
  };
  if (fs::exists(folder / pipeline_file) &&
      (path.filename() == deployed_network || std::count_if(fs::directory_iterator(folder), {}, is_network) == 1))
    source.by_file = read_pipeline(read_file(folder / pipeline_file, limits::header_bytes));
  return source;
}

/// Ultralytics appends its metadata as a zip archive. Other makers append one too, with other files in it.
FileSource from_tflite(const Bytes& bytes) {
  std::unique_ptr<NetworkFile> file = open_tflite(bytes);
  constexpr size_t zip_ending = 22;  // An archive without a comment ends in a record of this size.
  if (bytes.view.size() > zip_ending && bytes.view.substr(bytes.view.size() - zip_ending).starts_with("PK\5\6")) {
    const Archive archive(bytes);
    for (const std::string& name : archive.names) {
      if (name == "metadata.json" || name == "temp_meta.txt")
        file->metadata = appended_metadata(archive.read(name).view);
    }
  }
  return {std::move(file)};
}

FileSource from_bytes(const fs::path& path, const Bytes& bytes) {
  if (extension_of(path) == ".tflite") return from_tflite(bytes);
  return extension_of(path) == ".zip" ? from_zip(bytes) : from_onnx(path, bytes);
}

/// Calls `job` with the file. A failure names it.
template <class Job>
auto with_source(const ModelSpec& spec, const Progress& progress, const Job& job) {
  fs::path path = spec.name;
  const Published* published = fs::exists(path / deployed_network) ? nullptr : find_published(path);
  if (published != nullptr) path = fetch_published(*published, progress);
  if (fs::is_directory(path)) path /= deployed_network;
  Bytes bytes = read_file(path, limits::file_bytes);
  return with_context(path.string(), [&] {
    FileSource source = from_bytes(path, bytes);
    bytes = {};  // The parsed network keeps what it needs.
    source.path = path;
    source.by_user = spec.settings;
    if (published != nullptr) source.by_file["size"] = published->size;
    source.is_published = published != nullptr;
    return job(source);
  });
}

std::shared_ptr<Model> load_as(const ModelSpec& spec, const Progress& progress, bool as_detector) {
  return with_source(spec, progress, [&](const FileSource& source) {
    const FileNetwork network(source, as_detector);
    const auto make = [&](const std::vector<InputSetting>& settings) { return network.model(settings); };
    const std::shared_ptr<Model> model = proven_model(make, network.settings, progress);
    model->file_bytes = static_cast<int64_t>(fs::file_size(source.path));
    return model;
  });
}

std::shared_ptr<PoseModel> load(const ModelSpec& spec, const Progress& progress) {
  const std::shared_ptr<Model> model = load_as(spec, progress, false);
  if (const auto finder = std::dynamic_pointer_cast<BoxModel>(model)) return detector_on_trial(finder);
  return std::static_pointer_cast<PoseModel>(model);
}

std::shared_ptr<Detector> load_finder(const ModelSpec& spec, std::shared_ptr<const PoseModel> model,
                                      const Progress& progress) {
  const auto finder = std::dynamic_pointer_cast<BoxModel>(load_as(spec, progress, true));
  if (!finder) fail("{} needs to be shown where people are, and is no detector, so choose it as the model", spec.text);
  return box_detector(finder, std::move(model));
}

std::vector<BareNetwork> networks(const ModelSpec& spec, const Progress& progress) {
  return {with_source(spec, progress, [](const FileSource& source) {
    const FileNetwork network(source);
    ModelSettings metadata = network.stated_settings();
    metadata.insert(source.file->metadata.begin(), source.file->metadata.end());
    return BareNetwork{"network", network.graph(), source.file->inputs[0], metadata, source.path};
  })};
}

FileDescription describe(const ModelSpec& spec, const Progress& progress) {
  return with_source(spec, progress, [](const FileSource& source) {
    return FileDescription{source.file, kind_of(*source.file, false).title};
  });
}

std::optional<fs::path> fetch(const std::string& name, const Progress& progress) {
  const Published* published = find_published(name);
  if (published == nullptr) return std::nullopt;
  if (!published->detector.empty()) fetch(published->detector, progress);
  return fetch_published(*published, progress).parent_path();
}

std::optional<std::string> title(const std::string& name) {
  if (const Published* published = find_published(name)) return published->title;
  if (fs::path(name).filename() == deployed_network) return fs::absolute(name).parent_path().filename();
  return std::nullopt;
}

}  // namespace

Family file_family() {
  return {.files = "an .onnx or .tflite network or MMDeploy's .zip",
          .file_pattern = "*.onnx *.tflite *.zip",
          .takes_settings = true,
          .recognises = recognises,
          .load = load,
          .networks = networks,
          .describe = describe,
          .fetch = fetch,
          .title = title,
          .detector =
              [](const std::string& name) {
                const Published* published = find_published(name);
                return published != nullptr ? published->detector : "";
              },
          .list = [] { return list_published(false); }};
}

DetectorKind file_detector() {
  return {
      .names = "yolox-tiny and the others that posescope models lists, a YOLO, YOLOX or RTMDet .onnx, .tflite or .zip",
      .recognises = recognises,
      .load = load_finder,
      .list = [] { return list_published(true); },
      .takes_settings = true};
}

}  // namespace posescope
