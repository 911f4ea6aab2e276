#pragma once

#include <functional>

#include "base/error.h"
#include "importer/layers.h"
#include "tflite_generated.h"

namespace posescope::tflite {

template <class Table>
const Table& required(const Table* table) {
  if (table == nullptr) fail("a part of the network is missing");
  return *table;
}

template <class Item>
auto item(const flatbuffers::Vector<Item>* list, int64_t index) {
  if (index < 0 || index >= required(list).size()) fail("index {} lies outside its list", index);
  return list->Get(static_cast<uint32_t>(index));
}

template <class Item>
Shape numbers(const flatbuffers::Vector<Item>* list) {
  return list == nullptr ? Shape() : Shape(list->begin(), list->end());
}

/// `Call` is one node, as its operator's translation sees it. Quantized operands hold real numbers.
struct Call {
  const Operator& op;
  const std::vector<std::optional<Operand>>& inputs;
  Builder& build;
  int64_t output;  // This says which of the node's outputs is wanted.
  Shape shape;     // The file states this shape for that output.

  bool has(size_t input) const { return input < inputs.size() && inputs[input].has_value(); }
  const Operand& operator[](size_t input) const {
    if (input < inputs.size()) {
      if (const std::optional<Operand>& operand = inputs[input]) return *operand;
    }
    fail("input {} is missing", input);
  }
  Shape integers(size_t input) const { return build.whole_numbers((*this)[input]); }
};

using Operators = std::map<std::string, std::function<Operand(const Call&)>>;

/// These operators only move or pick elements.
Operators shape_operators();
/// These operators work out new numbers.
Operators arithmetic_operators();

/// Fails if a node's options have a field that was added to the format after those that are understood here.
void require_understood(const Operator& op);

/// Applies the activation that has this number in an operator's options.
Operand with_activation(Builder& build, int code, const Operand& x);

}  // namespace posescope::tflite
