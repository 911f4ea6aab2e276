#include <algorithm>

#include "base/error.h"
#include "onnx.pb.h"
#include "onnx/import/operators.h"

namespace posescope::onnx {
namespace {

const proto::Node::Attribute* attribute(const proto::Node& node, std::string_view name) {
  for (const proto::Node::Attribute& candidate : node.attributes()) {
    if (candidate.name() == name) return &candidate;
  }
  return nullptr;
}

}  // namespace

const Operand& Call::operator[](size_t input) const {
  if (input < inputs_.size()) {
    if (const std::optional<Operand>& operand = inputs_[input]) return *operand;
  }
  fail("input {} is missing", input);
}

std::vector<Operand> Call::all() const {
  std::vector<Operand> operands;
  for (size_t i = 0; i < size(); ++i) operands.push_back((*this)[i]);
  return operands;
}

const Tensor& Call::constant(size_t input) const {
  const Tensor& tensor = (*this)[input].constant;
  if (!tensor) fail("input {} must be constant", input);
  return tensor;
}

Shape Call::integers(size_t input) const { return build.whole_numbers(constant(input)); }

bool Call::has_four_bits(size_t input) const {
  return has(input) && file.has_four_bits(node_.inputs(static_cast<int>(input)));
}

float Call::real(size_t input) const {
  if (constant(input).size() != 1) fail("input {} must be one number", input);
  return *constant(input).as(DType::f32).floats();
}

int64_t Call::integer(std::string_view name, int64_t otherwise) const {
  const auto* found = attribute(node_, name);
  return found != nullptr ? found->integer() : otherwise;
}

float Call::real(std::string_view name, float otherwise) const {
  const auto* found = attribute(node_, name);
  return found != nullptr ? found->real() : otherwise;
}

std::string Call::text(std::string_view name) const {
  const auto* found = attribute(node_, name);
  return found != nullptr ? found->text() : "";
}

std::string Call::choice(std::string_view name, const std::vector<std::string>& words) const {
  std::string word = text(name);
  if (word.empty()) return words[0];
  if (std::ranges::count(words, word) == 0) fail("{} '{:.40}' is not supported", name, word);
  return word;
}

Shape Call::integers(std::string_view name, const Shape& otherwise) const {
  const auto* found = attribute(node_, name);
  if (found == nullptr) return otherwise;
  build.spend(found->integers_size());
  return {found->integers().begin(), found->integers().end()};
}

std::vector<double> Call::reals(std::string_view name) const {
  const auto* found = attribute(node_, name);
  return found != nullptr ? std::vector<double>(found->reals().begin(), found->reals().end()) : std::vector<double>();
}

Tensor Call::stated_value() const {
  if (const auto* value = attribute(node_, "value")) return file.tensor(value->constant());
  if (const auto* value = attribute(node_, "value_float")) return number(value->real()).constant;
  if (const auto* value = attribute(node_, "value_int"))
    return posescope::integers({value->integer()}).constant.reshaped({});
  if (const auto* value = attribute(node_, "value_floats"))
    return Tensor::view(DType::f32, {value->reals_size()}, value->reals().data()).clone();
  return attribute(node_, "value_ints") != nullptr ? posescope::integers(integers("value_ints", {})).constant
                                                   : Tensor();
}

}  // namespace posescope::onnx
