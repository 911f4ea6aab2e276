#pragma once

#include <functional>
#include <map>

#include "base/files.h"
#include "tensor/tensor.h"

namespace posescope::onnx {

namespace proto {
class Model;
class Constant;
}  // namespace proto

/// Gives the bytes of the external data that a network names.
using ReadExternal = std::function<Bytes(const std::string& location)>;

/// Reads from the folder that holds `model`, and refuses any name or link that leads out of it.
ReadExternal from_folder_of(const fs::path& model);

/// `Declared` is an input or output as the file declares it. A free axis has length 0.
struct Declared {
  std::string name;
  Shape shape;
};

/// `File` is a parsed ONNX file of opset 11 or later that is not quantized.
class File {
 public:
  File(const Bytes& bytes, ReadExternal read_external);

  int64_t opset = 0;
  std::vector<Declared> inputs, outputs;

  const proto::Model& model() const { return *model_; }

  /// Returns the value of a key in the metadata, or "" if it is absent.
  std::string metadata(std::string_view key) const;
  std::map<std::string, std::string> all_metadata() const;
  bool has_operator(std::string_view type) const;

  /// Returns a constant as a tensor, which shares the file's memory where it can.
  Tensor tensor(const proto::Constant& constant) const;

 private:
  Bytes external_bytes(const proto::Constant& constant, int64_t size) const;

  std::shared_ptr<const proto::Model> model_;
  ReadExternal read_external_;
};

/// Converts ONNX's number for an element type.
DType element_type(int64_t code);

}  // namespace posescope::onnx
