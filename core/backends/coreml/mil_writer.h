#pragma once

#include <set>

#include "schema.pb.h"
#include "tensor/tensor.h"

namespace posescope::coreml {

/// `Var` is a value in the program.
struct Var {
  std::string name;
  Shape shape;
};

/// Builds the function `main` of an ML Program, and its weight file.
class MilWriter {
 public:
  using Arguments = std::vector<std::pair<std::string, Var>>;  // A key may repeat, for a tuple.

  MilWriter();

  /// Later values are named after this layer.
  void begin_layer(const std::string& name) { layer_ = name; }

  /// Returns a valid identifier like `wish` that nothing else has.
  std::string claim(std::string_view wish);

  Var input(const std::string& name, const Shape& shape, const std::string& summary);
  void output(const Var& value, const std::string& summary);

  /// Adds an operation with one float16 result, which gets `name` if that is given and claimed.
  Var op(const std::string& type, const Arguments& arguments, const Shape& shape, const std::string& name = "");

  Var weights(const Tensor& tensor);
  Var half(float value);
  Var integer(int64_t value);
  Var integers(const Shape& values);
  Var flag(bool value);
  Var flags(size_t count, bool value);
  Var text(const std::string& value);

  std::string model_bytes() const { return model_.SerializeAsString(); }
  std::string take_weights();

 private:
  mil::Operation& append(const std::string& type, const Var& result, mil::Element element);
  std::pair<Var, mil::Value*> constant(mil::Element element, const Shape& shape);

  mil::Model model_;
  mil::Function* function_;
  mil::Block* block_;
  std::string layer_, weights_;
  uint32_t blobs_ = 0;
  std::set<std::string> names_;
};

}  // namespace posescope::coreml
