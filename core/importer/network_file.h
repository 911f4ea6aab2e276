#pragma once

#include <map>
#include <optional>

#include "graph/graph.h"
#include "importer/quantization.h"

namespace posescope {

class Builder;
struct Operand;

/// `Declared` is an input or output as the file declares it. A free axis has length 0.
struct Declared {
  std::string name;
  Shape shape;
  std::optional<DType> type{};  // This is unset for a type that posescope lacks.
  std::optional<Quantization> quantization{};

  bool holds_integers() const { return type && !is_real(*type); }

  /// Converts an input for the graph. Other floating types lose nothing that matters. Integers are converted only if
  /// the file declares them, since they are otherwise likely to be unscaled pixels, which the port then refuses.
  Tensor as_real(const Tensor& given) const {
    if (given.type == type && quantization) return quantization->real_numbers(given);
    return is_real(given.type) || given.type == type ? given.as(DType::f32) : given;
  }
};

/// `FileNode` is an operator, under its format's own name for it. A tensor that is left out has an empty name.
struct FileNode {
  std::string type, name;
  std::vector<std::string> inputs, outputs;
  int index = 0;  // This is its place in the file.
};

/// Says what to make a graph of.
struct ImportPlan {
  Shape input;
  std::vector<std::string> outputs;
  int64_t batch = 1;     // The file's shapes are for this many times the input.
  int64_t selector = 0;  // Any further input is one whole number, such as a dataset's index, and gets this.
};

/// `NetworkFile` is a parsed file of any format. It can be described even if it can't be imported.
class NetworkFile {
 public:
  virtual ~NetworkFile() = default;

  std::string format;
  std::vector<Declared> inputs, outputs;  // The input with the most axes comes first.
  std::vector<FileNode> nodes;            // Each node comes after those that feed it.
  std::map<std::string, std::string> metadata;

  /// Returns the value of a key in the metadata, or "" if it is absent.
  std::string stated(const std::string& key) const { return metadata.contains(key) ? metadata.at(key) : ""; }
  bool has_operator(std::initializer_list<std::string_view> types) const;

  /// Inputs and outputs keep the file's names and layout, and quantized ones are real numbers. If it fails on
  /// operators, the message names all that are not supported.
  Graph import_graph(const ImportPlan& plan) const;

 protected:
  using Operands = std::vector<std::optional<Operand>>;

  /// A format calls this once it has listed the inputs and the nodes.
  void put_in_order();

 private:
  class Import;

  /// Returns why no node of this type can be translated, which may be "", or nothing if it can.
  virtual std::optional<std::string> lacks(const FileNode& node) const = 0;
  virtual std::optional<Operand> constant(const std::string& name, Builder& build) const = 0;
  /// Returns the file as a runtime would take it, if it then has this plan's input and outputs. The caller fills in
  /// `outputs`.
  virtual std::optional<Original> original(const ImportPlan&) const { return std::nullopt; }
  /// Returns one of the node's outputs.
  virtual Operand translate(const FileNode& node, size_t output, const Operands& operands, Builder& build) const = 0;
};

/// Shortens a name from a file, and replaces what would break a line of a message or a table.
std::string printable(std::string_view name);

}  // namespace posescope
