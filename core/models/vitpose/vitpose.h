#pragma once

#include "hub/cache.h"
#include "models/families.h"
#include "pose/sampling.h"

namespace posescope {

/// Asks for the files of a checkpoint, the small ones first.
bool vitpose_files(const GetFile& get);

/// This is the usual choice on the Hugging Face hub.
inline const std::string usual_vitpose = "usyd-community/vitpose-base-simple";

Family vitpose_family();

std::shared_ptr<PoseModel> load_vitpose(const fs::path& folder);
Sampling vitpose_sampling(const fs::path& folder);

/// Holds what config.json says, with the defaults that it omits.
struct VitPoseConfig {
  int64_t height, width, patch, hidden, mlp, layers, heads, expert_features, scale;
  float epsilon;
  bool qkv_bias, simple_decoder;
  Activation activation;
  Skeleton skeleton;
};

VitPoseConfig parse_vitpose_config(std::string_view json);

/// Builds the graph from `pixel_values` [1, 3, height, width] to `heatmaps` [1, joints, height, width].
Graph build_vitpose(const VitPoseConfig& config, const std::vector<NamedTensor>& tensors);

}  // namespace posescope
