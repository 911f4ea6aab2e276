#pragma once

#include <optional>

#include "importer/layers.h"
#include "onnx/import/file.h"

namespace posescope::onnx {

namespace proto {
class Node;
}  // namespace proto

/// `Call` is one node, as its operator's translation sees it.
class Call {
 public:
  Call(const File& file, const proto::Node& node, std::vector<std::optional<Operand>> inputs, Builder& build)
      : file(file), build(build), node_(node), inputs_(std::move(inputs)) {}

  const File& file;
  Builder& build;

  /// These say which of the node's outputs is wanted, and how many it has.
  int64_t output = 0, outputs = 1;

  /// Returns the same node with other operands, for an operator that another does the work of.
  Call with_inputs(std::vector<std::optional<Operand>> inputs) const {
    Call call = *this;
    call.inputs_ = std::move(inputs);
    return call;
  }

  bool has(size_t input) const { return input < inputs_.size() && inputs_[input].has_value(); }
  size_t size() const { return inputs_.size(); }

  /// These fail if the input is absent, and all but the first two if it is not constant.
  const Operand& operator[](size_t input) const;
  std::vector<Operand> all() const;
  const Tensor& constant(size_t input) const;
  Shape integers(size_t input) const;
  float real(size_t input) const;
  bool has_four_bits(size_t input) const;

  // These read the node's attributes.
  int64_t integer(std::string_view name, int64_t otherwise) const;
  float real(std::string_view name, float otherwise) const;
  std::string text(std::string_view name) const;
  /// Fails unless it is one of these words. The first stands for an attribute that is absent.
  std::string choice(std::string_view name, const std::vector<std::string>& words) const;
  Shape integers(std::string_view name, const Shape& otherwise) const;

  std::vector<double> reals(std::string_view name) const;
  /// Returns a list that is an attribute in older opsets, and an input in newer ones. Empty if it is neither.
  Shape list(std::string_view name, size_t input) const { return has(input) ? integers(input) : integers(name, {}); }

  /// Returns what a `Constant` or `ConstantOfShape` node holds, or an empty handle.
  Tensor stated_value() const;

 private:
  const proto::Node& node_;
  std::vector<std::optional<Operand>> inputs_;
};

using Operators = std::map<std::string, std::function<Operand(const Call&)>>;

/// These operators only make, move or pick elements.
Operators shape_operators();

/// These operators work element by element, or along one axis.
Operators arithmetic_operators();

/// These operators have weights or windows.
Operators layer_operators();
Operators norm_operators();
/// These operators take or give quantized tensors. Most let one of `floats` do their work.
Operators quantized_operators(const Operators& floats);

/// Fails if a node has an attribute or an input that its operator's translation doesn't know.
void require_understood(const proto::Node& node);

/// Returns the file's own integers, if the operand holds the real numbers that they stand for.
Operand as_integers(Builder& build, const Operand& x);

}  // namespace posescope::onnx
