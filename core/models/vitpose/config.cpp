#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "models/vitpose/vitpose.h"
#include "pose/skeleton.h"

namespace posescope {
namespace {

constexpr int64_t largest = 1 << 14;

Json field(const Json& object, const char* key, const Json& otherwise) {
  return object.contains(key) && !object[key].is_null() ? object[key] : otherwise;
}

Skeleton parse_skeleton(const Json& config) {
  std::vector<std::string> names;
  Skeleton::Edges edges;
  const Json labels = field(config, "id2label", Json::object());
  const int64_t joints = whole_number(labels.empty() ? field(config, "num_labels", 2) : Json(labels.size()),
                                      "the number of joints", 1, 4096);
  std::set<std::string> taken;
  for (int64_t i = 0; i < joints; ++i) {
    const Json label =
        field(labels, std::to_string(i).c_str(), labels.empty() ? Json(fmt::format("label_{}", i)) : Json());
    if (!label.is_string()) fail("id2label has no name for joint {}", i);
    std::string name = joint_name(label.get<std::string>());
    while (!taken.insert(name).second) name += fmt::format("_{}", i);
    names.push_back(name);
  }
  for (const Json& edge : field(config, "edges", Json::array())) {
    if (!edge.is_array() || edge.size() != 2) fail("each of the edges must be a pair of joints");
    const auto joint = [&](int end) {
      return static_cast<int>(whole_number(edge[end], "a joint in edges", 0, joints - 1));
    };
    edges.push_back({joint(0), joint(1)});
  }
  return Skeleton(names, edges);
}

/// Returns the number of blocks before the stage that feeds the decoder.
int64_t last_stage(const Json& backbone, int64_t layers) {
  const Json indices = field(backbone, "out_indices", Json::array()),
             features = field(backbone, "out_features", Json::array());
  if (indices.is_array() && !indices.empty())
    return (whole_number(indices.back(), "out_indices", -layers - 1, layers) + layers + 1) % (layers + 1);
  if (!features.is_array() || features.empty()) return layers;
  for (int64_t stage = 0; stage <= layers; ++stage) {
    if (features.back() == (stage == 0 ? "stem" : fmt::format("stage{}", stage))) return stage;
  }
  fail("out_features names no stage of this backbone");
}

}  // namespace

VitPoseConfig parse_vitpose_config(std::string_view json) {
  const Json config = parse_json(json), backbone = field(config, "backbone_config", Json::object());
  if (const Json type = field(config, "model_type", "unknown"); type != "vitpose")
    fail("this model's type is {:.40}, not \"vitpose\"", type.dump());
  if (const Json type = field(backbone, "model_type", "vitpose_backbone"); type != "vitpose_backbone")
    fail("this backbone's type is {:.40}, not \"vitpose_backbone\"", type.dump());
  const auto number = [&](const char* key, int64_t otherwise) {
    return whole_number(field(backbone, key, otherwise), key, 1, largest);
  };
  const auto pair = [&](const char* key, const Json& otherwise, int index) {
    const Json value = field(backbone, key, otherwise);
    return whole_number(value.is_array() && value.size() == 2 ? value[index] : value, key, 1, largest);
  };
  const auto real = [&](const char* key, double otherwise) {
    const Json value = field(backbone, key, otherwise);
    if (!value.is_number() || value < 0 || value > 1000) fail("{} must be a number from 0 to 1000", key);
    return value.get<double>();
  };
  const auto flag = [](const Json& object, const char* key) {
    const Json value = field(object, key, true);
    if (!value.is_boolean()) fail("{} must be true or false", key);
    return value.get<bool>();
  };
  if (pair("patch_size", 16, 0) != pair("patch_size", 16, 1)) fail("only square patches are supported");
  const Json activation = field(backbone, "hidden_act", "gelu");
  if (activation != "gelu" && activation != "relu")
    fail("hidden_act {:.40} is not supported; gelu and relu are", activation.dump());

  const int64_t hidden = number("hidden_size", 768);
  return {.height = pair("image_size", 256, 0),
          .width = pair("image_size", 192, 1),
          .patch = pair("patch_size", 16, 0),
          .hidden = hidden,
          .mlp = static_cast<int64_t>(static_cast<double>(hidden) * real("mlp_ratio", 4)),
          .layers = last_stage(backbone, number("num_hidden_layers", 12)),
          .heads = number("num_attention_heads", 12),
          .expert_features = number("num_experts", 1) > 1 ? number("part_features", 256) : 0,
          .scale = whole_number(field(config, "scale_factor", 4), "scale_factor", 1, 64),
          .epsilon = static_cast<float>(real("layer_norm_eps", 1e-12)),
          .qkv_bias = flag(backbone, "qkv_bias"),
          .simple_decoder = flag(config, "use_simple_decoder"),
          .activation = activation == "gelu" ? Activation::gelu : Activation::relu,
          .skeleton = parse_skeleton(config)};
}

}  // namespace posescope
