#include "importer/network_file.h"

#include <algorithm>
#include <queue>

#include "base/error.h"
#include "base/text.h"
#include "graph/rewrites.h"
#include "importer/builder.h"

namespace posescope {

/// Holds nodes that can't be translated, by operator and reason.
class UnsupportedNodes {
 public:
  void add(const FileNode& node, const std::string& reason) {
    nodes_[{printable(node.type), printable(reason)}].push_back("'" + printable(node.name) + "'");
  }

  void fail_if_any() const {
    constexpr size_t most_named = 3;
    std::vector<std::string> parts;
    for (auto [what, names] : nodes_) {
      const size_t total = names.size();
      names.resize(std::min(total, most_named));
      parts.push_back(fmt::format("{} at node{} {}{}{}", what.first, total > 1 ? "s" : "", join(names, ", "),
                                  total > most_named ? fmt::format(" and {} more", total - most_named) : "",
                                  what.second.empty() ? "" : " (" + what.second + ")"));
    }
    if (!parts.empty()) fail("these operators are not supported: {}", join(parts, "; "));
  }

 private:
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> nodes_;
};

class NetworkFile::Import {
 public:
  Import(const NetworkFile& file, const ImportPlan& plan)
      : file_(file), plan_(plan), needed_(plan.outputs.begin(), plan.outputs.end()) {
    for (auto node = file.nodes.rbegin(); node != file.nodes.rend(); ++node) {
      if (is_needed(*node)) needed_.insert(node->inputs.begin(), node->inputs.end());
      needed_.erase("");
    }
    build_.batch = plan.batch;
  }

  Graph run() {
    add_inputs();
    for (const FileNode& node : file_.nodes) {
      if (is_needed(node)) translate(node);
    }
    unsupported_.fail_if_any();
    for (const std::string& name : plan_.outputs) {
      if (!read_constant(name)) fail("no node gives the output '{}'", printable(name));
      build_.begin(printable(name));
      build_.output(tensors_.at(name));
    }
    Graph graph = recognise_idioms(with_outputs(build_.graph, build_.graph.outputs));
    // A runtime would give the file's integers, where the graph has the real numbers that they stand for.
    const auto is_scaled = [](const std::optional<Quantization>& integers) {
      return integers &&
             (integers->scales != Quantization().scales || integers->zero_points != Quantization().zero_points);
    };
    const auto gives_integers = [&](const std::string& name) { return is_scaled(tensors_.at(name).quantization); };
    if (plan_.batch > 1 || is_scaled(file_.inputs[0].quantization) ||
        std::ranges::any_of(plan_.outputs, gives_integers))
      return graph;
    if (std::optional<Original> original = file_.original(plan_)) {
      for (size_t i = 0; i < graph.outputs.size(); ++i) original->outputs[graph.outputs[i]] = plan_.outputs[i];
      graph.original = std::make_shared<const Original>(std::move(*original));
    }
    return graph;
  }

 private:
  bool is_needed(const FileNode& node) const {
    return std::ranges::any_of(node.outputs, [&](const std::string& name) { return needed_.contains(name); });
  }

  void add_inputs() {
    const Declared& first = file_.inputs[0];
    build_.begin(printable(first.name));
    Operand x = build_.input(plan_.input);
    if (first.quantization) x = build_.rounded(first.quantization->rounding(), x);
    x.quantization = first.quantization;
    tensors_[first.name] = x;

    for (const Declared& other : std::span(file_.inputs).subspan(1)) {
      if (!needed_.contains(other.name)) continue;
      if (!other.holds_integers() || std::ranges::any_of(other.shape, [&](int64_t n) { return n > plan_.batch; })) {
        fail("beside its picture it takes '{}' of shape {}, but a further input can only be one whole number",
             printable(other.name), to_string(other.shape));
      }
      tensors_[other.name] = integers({plan_.selector}).constant.reshaped(Shape(other.shape.size(), 1));
    }
  }

  /// Returns whether the tensor is there now.
  bool read_constant(const std::string& name) {
    if (tensors_.contains(name)) return true;
    const std::optional<Operand> constant =
        with_context(fmt::format("tensor '{}'", printable(name)), [&] { return file_.constant(name, build_); });
    if (constant) tensors_[name] = *constant;
    return constant.has_value();
  }

  /// The nodes after a refused one have no operands, so only their operator's name is checked.
  void translate(const FileNode& node) {
    const auto is_lost = [&](const std::string& name) { return lost_.contains(name); };
    if (const std::optional<std::string> reason = file_.lacks(node)) {
      unsupported_.add(node, *reason);
    } else if (std::ranges::none_of(node.inputs, is_lost)) {
      const Operands operands = operands_of(node);
      try {
        return apply(node, operands);
      } catch (const Error& error) {
        unsupported_.add(node, error.what());
      }
    }
    lost_.insert(node.outputs.begin(), node.outputs.end());
    lost_.erase("");
  }

  Operands operands_of(const FileNode& node) {
    Operands operands;
    for (const std::string& name : node.inputs) {
      if (!name.empty() && !read_constant(name))
        fail("nothing gives '{}', which node '{}' takes", printable(name), printable(node.name));
      operands.push_back(name.empty() ? std::nullopt : std::optional(tensors_.at(name)));
    }
    return operands;
  }

  void apply(const FileNode& node, const Operands& operands) {
    for (size_t output = 0; output < node.outputs.size(); ++output) {
      const std::string& name = node.outputs[output];
      if (!needed_.contains(name)) continue;
      build_.begin(printable(name));
      const Operand result = file_.translate(node, output, operands, build_);
      build_.end(tensors_[name] = result);
    }
  }

  const NetworkFile& file_;
  const ImportPlan& plan_;
  std::set<std::string_view> needed_, lost_;
  std::map<std::string_view, Operand> tensors_;
  Builder build_;
  UnsupportedNodes unsupported_;
};

std::string printable(std::string_view name) {
  std::string text(name.substr(0, 256));
  std::ranges::replace_if(
      text, [](unsigned char c) { return c < ' '; }, '?');
  return text;
}

bool NetworkFile::has_operator(std::initializer_list<std::string_view> types) const {
  return std::ranges::any_of(nodes, [&](const FileNode& node) { return std::ranges::count(types, node.type) > 0; });
}

Graph NetworkFile::import_graph(const ImportPlan& plan) const { return Import(*this, plan).run(); }

/// Converters append nodes wherever they like. The file's own order stays as far as it can.
void NetworkFile::put_in_order() {
  if (inputs.empty() || outputs.empty())
    fail("expected an input and some outputs, but the network has {} and {}", inputs.size(), outputs.size());
  std::ranges::stable_sort(inputs, std::greater(), [](const Declared& input) { return input.shape.size(); });

  std::map<std::string_view, size_t> makers;
  for (size_t i = 0; i < nodes.size(); ++i) {
    for (const std::string& name : nodes[i].outputs) makers.emplace(name, i);
  }
  makers.erase("");
  std::vector<std::vector<size_t>> readers(nodes.size());
  std::vector<size_t> waits_for(nodes.size());
  std::priority_queue<size_t, std::vector<size_t>, std::greater<>> ready;
  for (size_t i = 0; i < nodes.size(); ++i) {
    for (const std::string& name : nodes[i].inputs) {
      if (!makers.contains(name)) continue;
      readers[makers.at(name)].push_back(i);
      ++waits_for[i];
    }
    if (waits_for[i] == 0) ready.push(i);
  }
  std::vector<FileNode> sorted;
  while (!ready.empty()) {
    const size_t next = ready.top();
    ready.pop();
    sorted.push_back(nodes[next]);
    for (const size_t reader : readers[next]) {
      if (--waits_for[reader] == 0) ready.push(reader);
    }
  }
  if (sorted.size() < nodes.size()) fail("the network is damaged: some nodes feed each other in a circle");
  nodes = std::move(sorted);
}

}  // namespace posescope
