#include "models/vitpose/vitpose.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/input_file.h"
#include "base/json.h"
#include "base/limits.h"
#include "models/decoders/top_down_model.h"
#include "tensor/tensor_file.h"

namespace posescope {
namespace {

const std::string config_file = "config.json", sampling_file = "preprocessor_config.json",
                  weights_file = "model.safetensors", index_file = "model.safetensors.index.json";

Sampling parse_sampling(const Json& config) {
  const auto per_channel = [&](const char* key, const Json& otherwise, size_t channel) {
    const Json value = config.value(key, otherwise);
    return (value.is_array() ? value.at(channel) : value).get<float>();
  };
  const bool normalise = config.value("do_normalize", true);
  const float rescale = config.value("do_rescale", true) ? config.value("rescale_factor", 1.0F / 255) : 1;
  Sampling sampling{.to_last_pixel = true};
  for (size_t c = 0; c < 3; ++c) {
    const float deviation = normalise ? per_channel("image_std", {0.229, 0.224, 0.225}, c) : 1;
    if (!(deviation > 0)) fail("image_std must be positive");
    sampling.scale[c] = rescale / deviation;
    sampling.offset[c] = normalise ? -per_channel("image_mean", {0.485, 0.456, 0.406}, c) / deviation : 0;
  }
  return sampling;
}

/// Returns the files that an index names. They must lie beside it.
std::set<std::string> shards_of(const fs::path& index) {
  const Json json = read_json(index);
  std::set<std::string> shards;
  for (const Json& shard : json.contains("weight_map") ? json["weight_map"] : Json()) {
    if (!shard.is_string() || !is_hub_name("shard/" + shard.get<std::string>()))
      fail("{}: {:.60} is not the name of a file beside it", index.string(), shard.dump());
    shards.insert(shard.get<std::string>());
  }
  if (shards.empty()) fail("{}: its weight_map names no files", index.string());
  return shards;
}

std::vector<NamedTensor> read_weights(const fs::path& folder) {
  const bool whole = fs::exists(folder / weights_file), sharded = fs::exists(folder / index_file);
  if (!whole && !sharded && fs::exists(folder / "pytorch_model.bin"))
    fail("{}: this holds a PyTorch pickle, not model.safetensors", folder.string());
  if (whole || !sharded) return read_tensors(folder / weights_file);
  std::vector<NamedTensor> tensors;
  for (const std::string& shard : shards_of(folder / index_file))
    std::ranges::move(read_tensors(folder / shard), std::back_inserter(tensors));
  return tensors;
}

}  // namespace

bool vitpose_files(const GetFile& get) {
  if (!get(config_file)) return false;
  get(sampling_file);
  if (get(weights_file)) return true;
  const std::optional<fs::path> index = get(index_file);
  return index &&
         std::ranges::all_of(shards_of(*index), [&](const std::string& shard) { return get(shard).has_value(); });
}

Sampling vitpose_sampling(const fs::path& folder) {
  const fs::path path = folder / sampling_file;
  const Json config = fs::exists(path) ? read_json(path) : Json::object();
  return with_context(path.string(), [&] { return parse_sampling(config); });
}

std::shared_ptr<PoseModel> load_vitpose(const fs::path& folder) {
  const fs::path config_path = folder / config_file;
  if (!fs::exists(config_path))
    fail("{}: there is no config.json; expected a ViTPose folder with that and model.safetensors", folder.string());
  const Bytes text = read_file(config_path, limits::header_bytes);
  const VitPoseConfig config = with_context(config_path.string(), [&] { return parse_vitpose_config(text.view); });
  const std::vector<NamedTensor> tensors = read_weights(folder);
  Graph graph = with_context((folder / weights_file).string(), [&] { return build_vitpose(config, tensors); });
  const std::shared_ptr<PoseModel> model = heatmap_model(std::move(graph), {vitpose_sampling(folder)});
  model->skeleton = std::make_shared<Skeleton>(config.skeleton);
  return model;
}

}  // namespace posescope
