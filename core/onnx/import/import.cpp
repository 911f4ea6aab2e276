#include "onnx/import/import.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "graph/rewrites.h"
#include "onnx.pb.h"
#include "onnx/import/operators.h"

namespace posescope::onnx {
namespace {

const Operators& all_operators() {
  static const Operators all = [] {
    Operators merged = shape_operators();
    merged.merge(arithmetic_operators());
    merged.merge(layer_operators());
    return merged;
  }();
  return all;
}

/// Names from the file go into messages and tables.
std::string printable(std::string_view name) {
  std::string text(name.substr(0, 256));
  std::ranges::replace_if(
      text, [](unsigned char c) { return c < ' '; }, '?');
  return text;
}

/// Holds nodes that can't be translated, by operator and reason.
class UnsupportedNodes {
 public:
  void add(const proto::Node& node, const std::string& reason) {
    const std::string domain = node.domain().empty() ? "" : node.domain() + ".";
    const std::string& name = node.name().empty() && node.outputs_size() > 0 ? node.outputs(0) : node.name();
    nodes_[{printable(domain + node.type()), printable(reason)}].push_back("'" + printable(name) + "'");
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

class Importer {
 public:
  Importer(const File& file, const std::vector<std::string>& outputs)
      : file_(file), network_(file.model().network()), outputs_(outputs), needed_(outputs.begin(), outputs.end()) {
    for (auto node = network_.nodes().rbegin(); node != network_.nodes().rend(); ++node) {
      if (is_needed(*node)) needed_.insert(node->inputs().begin(), node->inputs().end());
      needed_.erase("");  // An empty name stands for an input or output that is left out.
    }
  }

  Graph import(const Shape& input) {
    for (const proto::Constant& constant : network_.constants()) {
      if (!needed_.contains(constant.name())) continue;
      tensors_[constant.name()] =
          with_context(fmt::format("tensor '{}'", printable(constant.name())), [&] { return file_.tensor(constant); });
    }
    build_.begin(printable(file_.inputs[0].name));
    tensors_[file_.inputs[0].name] = build_.input(input);
    for (const proto::Node& node : network_.nodes()) {
      if (is_needed(node)) translate(node);
    }
    unsupported_.fail_if_any();
    for (const std::string& name : outputs_) {
      if (!tensors_.contains(name)) fail("no node gives the output '{}'", printable(name));
      build_.begin(printable(name));
      build_.output(tensors_.at(name));
    }
    return recognise_idioms(with_outputs(build_.graph, build_.graph.outputs));
  }

 private:
  bool is_needed(const proto::Node& node) const {
    return std::any_of(node.outputs().begin(), node.outputs().end(),
                       [&](const auto& name) { return needed_.contains(name); });
  }

  /// The nodes after a refused one have no operands, so only their operator's name is checked.
  void translate(const proto::Node& node) {
    const auto found = all_operators().find(node.type());
    const auto lost = [&](const std::string& name) { return lost_.contains(name); };
    if (found == all_operators().end() || !(node.domain().empty() || node.domain() == "ai.onnx")) {
      unsupported_.add(node, "");
    } else if (std::none_of(node.inputs().begin(), node.inputs().end(), lost)) {
      try {
        return apply(found->second, node);
      } catch (const Error& error) {
        unsupported_.add(node, error.what());
      }
    }
    lost_.insert(node.outputs().begin(), node.outputs().end());
    lost_.erase("");
  }

  void apply(const Operators::mapped_type& translation, const proto::Node& node) {
    std::vector<std::optional<Operand>> inputs;
    for (const std::string& name : node.inputs()) {
      if (!name.empty() && !tensors_.contains(name)) fail("nothing before it gives its input '{}'", name);
      inputs.push_back(name.empty() ? std::nullopt : std::optional(tensors_.at(name)));
    }
    Call call(file_, node, std::move(inputs), build_);
    for (call.outputs = node.outputs_size(); call.output < call.outputs; ++call.output) {
      const std::string& name = node.outputs(static_cast<int>(call.output));
      if (!needed_.contains(name)) continue;
      if (call.output > 0 && node.type() != "Split") fail("only its first output is supported");
      build_.begin(printable(name));
      build_.end(tensors_[name] = translation(call));
    }
  }

  const File& file_;
  const proto::Network& network_;
  const std::vector<std::string>& outputs_;
  std::set<std::string_view> needed_, lost_;
  std::map<std::string_view, Operand> tensors_;
  Builder build_;
  UnsupportedNodes unsupported_;
};

}  // namespace

Graph import_graph(const File& file, const Shape& input, const std::vector<std::string>& outputs) {
  return Importer(file, outputs).import(input);
}

std::vector<std::string> tensors_before_nms(const File& file) {
  const auto& nodes = file.model().network().nodes();
  const auto suppression = std::find_if(nodes.rbegin(), nodes.rend(),
                                        [](const proto::Node& node) { return node.type() == "NonMaxSuppression"; });
  if (suppression == nodes.rend() || suppression->inputs_size() < 2) return {};

  // On the way back, each of these only sorts or masks one of its inputs.
  const std::map<std::string, int> passes{{"Identity", 0}, {"Cast", 0},           {"Reshape", 0},
                                          {"Flatten", 0},  {"Transpose", 0},      {"Gather", 0},
                                          {"GatherND", 0}, {"GatherElements", 0}, {"Where", 1}};
  std::vector<std::string> names{suppression->inputs(0), suppression->inputs(1)};
  for (auto node = suppression; node != nodes.rend(); ++node) {
    const auto pass = passes.find(node->type());
    if (pass != passes.end() && pass->second < node->inputs_size() && node->outputs_size() == 1)
      std::ranges::replace(names, node->outputs(0), node->inputs(pass->second));
  }
  return names;
}

}  // namespace posescope::onnx
