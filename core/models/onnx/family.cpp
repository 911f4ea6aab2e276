// ONNX networks are found in a file, in MMDeploy's folder or zip, or under a published name.
#include "models/onnx/family.h"

#include <algorithm>

#include "base/error.h"
#include "base/input_file.h"
#include "base/limits.h"
#include "hub/archive.h"
#include "models/decoders/box_detector.h"
#include "models/onnx/kinds.h"
#include "models/onnx/published.h"

namespace posescope {
namespace {

const std::string deployed_network = "end2end.onnx", pipeline_file = "pipeline.json";

bool recognises(const std::string& name) {
  const fs::path path = name;
  if (fs::is_directory(path))
    return fs::exists(path / deployed_network) ||
           (find_published(path) != nullptr && !fs::exists(path / "config.json"));
  const std::string extension = extension_of(path);
  return find_published(path) != nullptr || ((extension == ".onnx" || extension == ".zip") && fs::exists(path));
}

ModelSettings read_pipeline(const Bytes& file) {
  return with_context(pipeline_file, [&] { return onnx::settings_in_pipeline(parse_json(file.view)); });
}

onnx::Source from_zip(const Bytes& zip) {
  const Archive archive(zip);
  const fs::path network = archive.only(".onnx"), pipeline = network.parent_path() / pipeline_file;
  const auto external = [archive, network, read = std::map<std::string, Bytes>()](const std::string& location) mutable {
    if (!read.contains(location)) read.emplace(location, archive.read(network.parent_path() / location));
    return read.at(location);
  };
  return {{archive.read(network), external},
          {},
          std::ranges::count(archive.names, pipeline.string()) > 0 ? read_pipeline(archive.read(pipeline))
                                                                   : ModelSettings()};
}

/// In a folder of several networks, a pipeline is only that of the one with MMDeploy's name.
onnx::Source from_file(const fs::path& path, const Bytes& bytes) {
  onnx::Source source{{bytes, onnx::from_folder_of(path)}};
  const fs::path folder = fs::absolute(path).parent_path();
  const auto is_network = [](const fs::path& other) {
    return extension_of(other) == ".onnx" && !other.filename().string().starts_with('.');
  };
  if (fs::exists(folder / pipeline_file) &&
      (path.filename() == deployed_network || std::count_if(fs::directory_iterator(folder), {}, is_network) == 1))
    source.by_file = read_pipeline(read_file(folder / pipeline_file, limits::header_bytes));
  return source;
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
    onnx::Source source = extension_of(path) == ".zip" ? from_zip(bytes) : from_file(path, bytes);
    bytes = {};  // The parsed network has its own copy of the weights.
    source.path = path;
    source.by_user = spec.settings;
    if (published != nullptr) source.by_file["size"] = published->size;
    return job(source, published != nullptr);
  });
}

std::shared_ptr<PoseModel> load(const ModelSpec& spec, const Progress& progress) {
  return with_source(spec, progress, [](const onnx::Source& source, bool published) {
    std::shared_ptr<PoseModel> model = onnx::make_model(source);
    for (InputSetting& setting : model->input_settings) setting.assumed &= !published;
    return model;
  });
}

std::vector<Network> networks(const ModelSpec& spec, const Progress& progress) {
  return {with_source(spec, progress, [](const onnx::Source& source, bool) {
    const Shape& declared = source.file.inputs[0].shape;
    return Network{"network", onnx::make_graph(source), declared.size() == 4 && declared[2] * declared[3] == 0,
                   onnx::metadata_of(source), source.path};
  })};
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

Family onnx_family() {
  return {.files = "an .onnx network or MMDeploy's .zip",
          .file_pattern = "*.onnx *.zip",
          .takes_settings = true,
          .recognises = recognises,
          .load = load,
          .networks = networks,
          .fetch = fetch,
          .title = title,
          .detector =
              [](const std::string& name) {
                const Published* published = find_published(name);
                return published != nullptr ? published->detector : "";
              },
          .list = [] { return list_published(false); }};
}

DetectorKind onnx_detector() {
  return {.names = "yolox-tiny and the others that posescope models lists, a YOLOX or RTMDet .onnx or .zip",
          .recognises = recognises,
          .load =
              [](const ModelSpec& spec, std::shared_ptr<const PoseModel> model, const Progress& progress) {
                const std::shared_ptr<PoseModel> finder = load(spec, progress);
                if (!finder->only_boxes)
                  fail("{} is a pose model, not a detector, so choose it as the model", spec.text);
                return box_detector(finder, std::move(model));
              },
          .list = [] { return list_published(true); },
          .takes_settings = true};
}

}  // namespace posescope
