#include "backends/cpu/plan.h"

#include <map>

#include "graph/rewrites.h"

namespace posescope::cpu {
namespace {

/// Returns the inputs whose place a step's result may take, since it reads each element just before it writes that.
std::vector<ValueId> overwritable(const Group& group) {
  if (group.rounding.size() == group.nodes().size()) return {group.input()};
  if (group.other == nullptr) return {};
  if (group.add != nullptr) return {group.residual};
  const Op& op = group.other->op;
  const bool elementwise = std::holds_alternative<Add>(op) || std::holds_alternative<Activate>(op) ||
                           std::holds_alternative<Quantize>(op) || std::holds_alternative<Reshape>(op);
  return elementwise ? group.other->inputs : std::vector<ValueId>();
}

bool is_quantizer(const Node* node) {
  const auto* op = node != nullptr ? std::get_if<Quantize>(&node->op) : nullptr;
  return op != nullptr && op->step > 0;
}

/// Returns the nodes of a quantized SiLU that ends in this quantizer, or else the quantizer alone.
std::vector<const Node*> rounding_up_to(const Node& last, const Uses& uses) {
  const Node* product = uses.sole<Combine>(last.inputs[0]);
  if (product == nullptr || std::get<Combine>(product->op).kind != Combine::Kind::multiply) return {&last};
  for (size_t side = 0; side < 2; ++side) {
    const ValueId x = product->inputs[side];
    const Node* gate = uses.sole<Quantize>(product->inputs[1 - side]);
    const Node* sigmoid = is_quantizer(gate) ? uses.sole<Activate>(gate->inputs[0]) : nullptr;
    if (sigmoid != nullptr && std::get<Activate>(sigmoid->op).activation == Activation::sigmoid &&
        sigmoid->inputs[0] == x && uses.count[x] == 2 && is_quantizer(uses.producer[x]))
      return {uses.producer[x], sigmoid, gate, product, &last};
  }
  return {&last};
}

}  // namespace

std::vector<const Node*> Group::nodes() const {
  std::vector<const Node*> all{join, expand, depthwise, project, other, add};
  std::erase(all, nullptr);
  all.insert(all.end(), rounding.begin(), rounding.end());
  return all;
}

Graph prepare(const Graph& graph) {
  return fuse_activations(
      split_transposed_convolutions(convolve_by_taps(fold_padding(merge_gathers(fold_space_to_depth(graph))))));
}

std::vector<Shape> absorb_transposes(Graph& prepared) {
  const std::vector<int> uses = Uses(prepared).count;
  std::vector<Shape> orders;
  for (ValueId& input : prepared.inputs) {
    Shape& order = orders.emplace_back(in_order(prepared.shape(input).size()));
    const auto user = std::ranges::find(prepared.nodes, std::vector{input}, &Node::inputs);
    if (uses[input] != 1 || user == prepared.nodes.end() || !std::holds_alternative<Transpose>(user->op)) continue;
    order = std::get<Transpose>(user->op).axes;
    input = user->output;
    prepared.nodes.erase(user);
  }
  return orders;
}

bool is_pointwise(const Graph& graph, const Node& conv) {
  const Shape& w = graph.shape(conv.inputs[1]);
  return std::get<Conv>(conv.op).is_pointwise(w[1], w[2]);
}

bool has_many_channels(const Graph& graph, const Node& conv) {
  const Shape& w = graph.shape(conv.inputs[1]);
  return w[0] >= 8 && w[3] >= 8;
}

bool is_wide_linear(const Graph& graph, const Group& group) {
  if (group.project == nullptr || group.depthwise != nullptr) return false;
  const Shape& w = graph.shape(group.project->inputs[1]);
  return is_pointwise(graph, *group.project) && w[3] % block_inputs == 0 && w[0] >= 256;
}

std::vector<Group> fuse(const Graph& prepared, Precision precision) {
  const bool reduced = precision == Precision::bfloat16 || precision == Precision::int8;
  const Uses uses(prepared);
  const auto sole_conv = [&](ValueId id, bool depthwise) {
    const Node* node = uses.sole<Conv>(id);
    return node != nullptr && std::get<Conv>(node->op).depthwise == depthwise ? node : nullptr;
  };
  const auto feeds_on_rows = [&](const Node& conv) {
    return is_pointwise(prepared, conv) && splits_by_rows(Dims(prepared.shape(conv.inputs[0])));
  };

  // From the end, each node takes in those before it that only it uses.
  std::vector<Group> groups;
  std::vector<bool> taken(prepared.values.size());
  for (auto node = prepared.nodes.rbegin(); node != prepared.nodes.rend(); ++node) {
    if (taken[node->output]) continue;
    Group& group = groups.emplace_back();
    const auto* conv = std::get_if<Conv>(&node->op);
    if (conv != nullptr && conv->depthwise) group.depthwise = &*node;
    if (conv != nullptr && !conv->depthwise) group.project = &*node;
    if (precision == Precision::int8 && is_quantizer(&*node)) {
      group.rounding = rounding_up_to(*node, uses);
      group.project = sole_conv(group.rounding[0]->inputs[0], false);
    }
    for (size_t side = 0; side < 2 && std::holds_alternative<Add>(node->op) && group.add == nullptr; ++side) {
      group.project = sole_conv(node->inputs[side], false);
      group.residual = node->inputs[1 - side];
      group.other = uses.sole<Resize>(node->inputs[side]);
      if (group.project != nullptr || group.other != nullptr) group.add = &*node;
    }
    if (group.project != nullptr && feeds_on_rows(*group.project))
      group.depthwise = sole_conv(group.project->inputs[0], true);
    if (group.depthwise != nullptr) group.expand = sole_conv(group.depthwise->inputs[0], false);
    // A dense window over many channels has faster ways of its own.
    if (group.expand != nullptr && !is_pointwise(prepared, *group.expand) && has_many_channels(prepared, *group.expand))
      group.expand = nullptr;
    // An expansion of another depthwise result is better left to that one, as its projection.
    if (group.expand != nullptr && feeds_on_rows(*group.expand) && sole_conv(group.expand->inputs[0], true) != nullptr)
      group.expand = nullptr;
    if (reduced && is_wide_linear(prepared, group)) {
      const Node* before = sole_conv(group.project->inputs[0], false);
      if (is_wide_linear(prepared, {.project = before})) group.expand = before;
    }
    if (group.project != nullptr && group.depthwise == nullptr && is_pointwise(prepared, *group.project) &&
        !is_wide_linear(prepared, group)) {
      const Node* join = uses.sole<Concat>(group.project->inputs[0]);
      if (join != nullptr && std::get<Concat>(join->op).axis == 3) group.join = join;
    }
    if (group.nodes().empty()) group.other = &*node;
    for (const Node* member : group.nodes()) taken[member->output] = true;
  }
  std::ranges::reverse(groups);
  return groups;
}

Layout lay_out(const Graph& prepared, const std::vector<Group>& groups) {
  Layout layout{std::vector<int64_t>(prepared.values.size(), -1)};
  std::map<int64_t, int64_t> live;  // This maps the beginning of each live value to its end.
  const auto place = [&](ValueId id) {
    const int64_t size = round_up(count(prepared.shape(id)), 16) + slack;
    int64_t at = 0;
    for (auto next = live.begin(); next != live.end() && next->first - at < size; ++next) at = next->second;
    live[at] = at + size;
    layout.offsets[id] = at;
    layout.floats = std::max(layout.floats, at + size);
  };
  std::vector<int> uses_left = Uses(prepared).count;
  for (const ValueId id : prepared.inputs) place(id);
  for (const Group& group : groups) {
    const std::vector<ValueId> candidates = overwritable(group);
    const auto spent =
        std::ranges::find_if(candidates, [&](ValueId id) { return uses_left[id] == 1 && layout.offsets[id] >= 0; });
    if (spent == candidates.end())
      place(group.output());
    else
      layout.offsets[group.output()] = layout.offsets[*spent];
    for (const Node* node : group.nodes()) {
      for (const ValueId id : node->inputs) {
        if (--uses_left[id] == 0 && layout.offsets[id] != layout.offsets[group.output()])
          live.erase(layout.offsets[id]);
      }
    }
  }
  return layout;
}

}  // namespace posescope::cpu
