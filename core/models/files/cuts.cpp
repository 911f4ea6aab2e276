#include "models/files/cuts.h"

#include <algorithm>
#include <set>

namespace posescope {
namespace {

bool is_one_of(const FileNode& node, std::initializer_list<std::string_view> types) {
  return std::ranges::count(types, node.type) > 0 && !node.inputs.empty() && !node.outputs.empty();
}

bool is_argmax(const FileNode& node) { return is_one_of(node, {"ArgMax", "ARG_MAX"}); }

bool selects(const FileNode& node) {
  return is_argmax(node) || is_one_of(node, {"TopK", "TOPK_V2", "NonZero", "WHERE", "NonMaxSuppression",
                                             "NON_MAX_SUPPRESSION_V4", "NON_MAX_SUPPRESSION_V5"});
}

/// Returns the nodes that work on the picture's values. A shape is known beforehand, so what comes of one is not.
std::vector<const FileNode*> computing_nodes(const NetworkFile& file) {
  std::set<std::string_view> computed{file.inputs[0].name};
  std::vector<const FileNode*> nodes;
  for (const FileNode& node : file.nodes) {
    const auto is_computed = [&](const std::string& name) { return !name.empty() && computed.contains(name); };
    if (is_one_of(node, {"Shape", "SHAPE"}) || std::ranges::none_of(node.inputs, is_computed)) continue;
    computed.insert(node.outputs.begin(), node.outputs.end());
    nodes.push_back(&node);
  }
  return nodes;
}

/// Returns the last tensor before any selection through which all that follows must pass, or "".
std::string last_bottleneck(const NetworkFile& file) {
  const std::vector<const FileNode*> nodes = computing_nodes(file);
  std::map<std::string_view, const FileNode*> last_readers;
  for (const FileNode* node : nodes) {
    for (const std::string& name : node->inputs) last_readers[name] = node;
  }
  std::set<std::string_view> live{file.inputs[0].name};
  std::string bottleneck;
  for (const FileNode* node : nodes) {
    if (selects(*node)) return bottleneck;
    for (const std::string& name : node->inputs) {
      if (last_readers.at(name) == node) live.erase(name);
    }
    for (const std::string& name : node->outputs) {
      if (!name.empty() && last_readers.contains(name)) live.insert(name);
    }
    if (live.size() == 1) bottleneck = *live.begin();
  }
  return "";
}

}  // namespace

std::vector<std::string> tensors_before_nms(const NetworkFile& file) {
  const auto suppression =
      std::ranges::find(file.nodes.rbegin(), file.nodes.rend(), "NonMaxSuppression", &FileNode::type);
  if (suppression == file.nodes.rend() || suppression->inputs.size() < 2) return {};
  // On the way back, each of these only sorts or masks one of its inputs.
  const std::map<std::string, size_t> passes{
      {"Identity", 0},  {"Cast", 0},           {"Reshape", 0},         {"Flatten", 0},
      {"Transpose", 0}, {"Gather", 0},         {"GatherND", 0},        {"GatherElements", 0},
      {"Where", 1},     {"QuantizeLinear", 0}, {"DequantizeLinear", 0}};
  std::vector<std::string> names{suppression->inputs[0], suppression->inputs[1]};
  for (auto node = suppression; node != file.nodes.rend(); ++node) {
    const auto pass = passes.find(node->type);
    if (pass != passes.end() && pass->second < node->inputs.size() && node->outputs.size() == 1)
      std::ranges::replace(names, node->outputs[0], node->inputs[pass->second]);
  }
  return names;
}

std::optional<std::string> head_before_selection(const NetworkFile& file) {
  std::string head = last_bottleneck(file), name = head;
  const std::vector<const FileNode*> computing = computing_nodes(file);
  const auto is_computed = [&](const std::string& tensor) {
    return std::ranges::any_of(computing,
                               [&](const FileNode* node) { return std::ranges::count(node->outputs, tensor) > 0; });
  };
  for (auto node = file.nodes.rbegin(); node != file.nodes.rend() && !name.empty(); ++node) {
    if (std::ranges::count(node->outputs, name) == 0) continue;
    const bool joins = is_one_of(*node, {"Concat", "CONCATENATION", "com.microsoft.QLinearConcat"});
    if (joins && std::any_of(node->inputs.begin() + 1, node->inputs.end(), is_computed)) return head;
    // What is left of the joins only fills a free batch up with zeros, for a loop that was unrolled.
    const bool changes_shape = joins || is_one_of(*node, {"Transpose", "TRANSPOSE"});
    if (!changes_shape &&
        !is_one_of(*node, {"Identity", "Cast", "QuantizeLinear", "DequantizeLinear", "QUANTIZE", "DEQUANTIZE"}))
      break;
    name = node->inputs[0];
    if (changes_shape) head = name;
  }
  return std::nullopt;
}

std::vector<std::string> movenet_heads(const NetworkFile& file) {
  if (std::ranges::count_if(file.nodes, is_argmax) != 2) return {};
  std::vector<std::string> heads;
  std::set<std::string_view> chosen;  // These tensors depend on a choice.
  for (const FileNode* node : computing_nodes(file)) {
    const auto is_chosen = [&](const std::string& name) { return chosen.contains(name); };
    if (!is_argmax(*node) && std::ranges::none_of(node->inputs, is_chosen)) continue;
    const bool reads_a_head = is_argmax(*node) || is_one_of(*node, {"GatherND", "GATHER_ND"});
    if (reads_a_head && !is_chosen(node->inputs[0])) heads.push_back(node->inputs[0]);
    chosen.insert(node->outputs.begin(), node->outputs.end());
  }
  return heads.size() == 4 ? heads : std::vector<std::string>();
}

}  // namespace posescope
