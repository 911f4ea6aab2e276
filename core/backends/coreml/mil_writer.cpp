#include "backends/coreml/mil_writer.h"

#include "tensor/formats.h"

namespace posescope::coreml {
namespace {

constexpr size_t record = 64;  // The weight file's header, its records and its alignment all have this size.

void describe(mil::Type& type, mil::Element element, const Shape& shape) {
  if (shape.size() > 5) fail("Core ML takes at most 5 axes, not shape {}", to_string(shape));
  mil::Type::Tensor& tensor = *type.mutable_tensor();
  tensor.set_element(element);
  tensor.set_rank(std::ssize(shape));
  for (const int64_t extent : shape) tensor.add_dimensions()->mutable_constant()->set_size(extent);
}

void describe(mil::Feature& feature, const Var& value, const std::string& summary) {
  feature.set_name(value.name);
  feature.set_summary(summary);
  mil::Feature::Array& array = *feature.mutable_type()->mutable_array();
  array.set_element(0x10000 | 16);  // This is Core ML's code for float16.
  array.mutable_shape()->Add(value.shape.begin(), value.shape.end());
}

mil::Value& add_attribute(mil::Operation& op, const char* key, mil::Element element, const Shape& shape) {
  mil::Operation::Attribute& attribute = *op.add_attributes();
  attribute.set_key(key);
  describe(*attribute.mutable_value()->mutable_type(), element, shape);
  return *attribute.mutable_value();
}

mil::Value::Tensor& immediate(mil::Value* value) { return *value->mutable_immediate()->mutable_tensor(); }

}  // namespace

/// MIL reserves these words.
MilWriter::MilWriter()
    : weights_(record, '\0'), names_{"any",   "bool",  "program", "func",  "tensor", "list",   "dict",   "tuple",
                                     "true",  "false", "string",  "bf16",  "fp16",   "fp32",   "fp64",   "int8",
                                     "int16", "int32", "int64",   "uint8", "uint16", "uint32", "uint64", "state"} {
  model_.set_version(7);
  model_.mutable_program()->set_version(1);
  mil::Program::Entry& main = *model_.mutable_program()->add_functions();
  main.set_key("main");
  function_ = main.mutable_value();
  function_->set_opset("CoreML6");
  mil::Function::Entry& body = *function_->add_blocks();
  body.set_key("CoreML6");
  block_ = body.mutable_value();
}

std::string MilWriter::claim(std::string_view wish) {
  std::string stem;
  for (const char c : wish) stem += std::isalnum(c, std::locale::classic()) ? c : '_';
  if (stem.empty() || std::isdigit(stem[0], std::locale::classic())) stem.insert(0, "v_");
  std::string name = stem;
  for (size_t number = names_.size(); !names_.insert(name).second; ++number) name = fmt::format("{}_{}", stem, number);
  return name;
}

Var MilWriter::input(const std::string& name, const Shape& shape, const std::string& summary) {
  Var value{name, shape};
  mil::Variable& variable = *function_->add_inputs();
  variable.set_name(name);
  describe(*variable.mutable_type(), mil::FLOAT16, shape);
  describe(*model_.mutable_description()->add_input(), value, summary);
  return value;
}

void MilWriter::output(const Var& value, const std::string& summary) {
  block_->add_outputs(value.name);
  describe(*model_.mutable_description()->add_output(), value, summary);
}

mil::Operation& MilWriter::append(const std::string& type, const Var& result, mil::Element element) {
  mil::Operation& op = *block_->add_operations();
  op.set_type(type);
  mil::Variable& output = *op.add_outputs();
  output.set_name(result.name);
  describe(*output.mutable_type(), element, result.shape);
  immediate(&add_attribute(op, "name", mil::STRING, {})).mutable_strings()->add_values(result.name);
  return op;
}

Var MilWriter::op(const std::string& type, const Arguments& arguments, const Shape& shape, const std::string& name) {
  Var result{name.empty() ? claim(layer_ + "_" + type) : name, shape};
  mil::Operation& op = append(type, result, mil::FLOAT16);
  mil::Operation::Input* input = nullptr;
  for (const auto& [key, value] : arguments) {
    if (input == nullptr || input->key() != key) input = op.add_inputs();
    input->set_key(key);
    input->mutable_value()->add_bindings()->set_name(value.name);
  }
  return result;
}

std::pair<Var, mil::Value*> MilWriter::constant(mil::Element element, const Shape& shape) {
  const Var result{claim("c"), shape};
  return {result, &add_attribute(append("const", result, element), "val", element, shape)};
}

Var MilWriter::weights(const Tensor& tensor) {
  const auto [result, value] = constant(mil::FLOAT16, tensor.shape);
  const Tensor halves = tensor.as(DType::f16);
  const uint64_t at = (weights_.size() + record - 1) / record * record;
  weights_.resize(at);
  weights_ += bytes_of(uint32_t{0xDEADBEEF}) + bytes_of(uint32_t{1}) + bytes_of(uint64_t{halves.bytes().size()}) +
              bytes_of(uint64_t{at + record});
  weights_.resize(at + record);
  weights_ += halves.bytes();
  ++blobs_;
  value->mutable_blob()->set_file("@model_path/weights/weight.bin");
  value->mutable_blob()->set_offset(at);
  return result;
}

Var MilWriter::half(float value) {
  const auto [result, stored] = constant(mil::FLOAT16, {});
  immediate(stored).mutable_raw()->set_values(bytes_of(Half::from(value).bits));
  return result;
}

Var MilWriter::integer(int64_t value) {
  const auto [result, stored] = constant(mil::INT32, {});
  immediate(stored).mutable_ints()->add_values(static_cast<int32_t>(value));
  return result;
}

Var MilWriter::integers(const Shape& values) {
  const auto [result, stored] = constant(mil::INT32, {std::ssize(values)});
  for (const int64_t value : values) immediate(stored).mutable_ints()->add_values(static_cast<int32_t>(value));
  return result;
}

Var MilWriter::flag(bool value) {
  const auto [result, stored] = constant(mil::BOOL, {});
  immediate(stored).mutable_bools()->add_values(value);
  return result;
}

Var MilWriter::flags(size_t count, bool value) {
  const auto [result, stored] = constant(mil::BOOL, {static_cast<int64_t>(count)});
  for (size_t i = 0; i < count; ++i) immediate(stored).mutable_bools()->add_values(value);
  return result;
}

Var MilWriter::text(const std::string& value) {
  const auto [result, stored] = constant(mil::STRING, {});
  immediate(stored).mutable_strings()->add_values(value);
  return result;
}

std::string MilWriter::take_weights() {
  weights_.replace(0, 8, bytes_of(blobs_) + bytes_of(uint32_t{2}));
  return std::move(weights_);
}

}  // namespace posescope::coreml
