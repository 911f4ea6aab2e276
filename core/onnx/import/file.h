#pragma once

#include <functional>
#include <map>

#include "base/files.h"
#include "importer/network_file.h"

namespace posescope::onnx {

namespace proto {
class Model;
class Constant;
}  // namespace proto

/// Gives the bytes of the external data that a network names.
using ReadExternal = std::function<Bytes(const std::string& location)>;

/// Reads from the folder that holds `model`, and refuses any name or link that leads out of it.
ReadExternal from_folder_of(const fs::path& model);

/// `File` is a parsed ONNX file.
class File final : public NetworkFile {
 public:
  File(const Bytes& bytes, ReadExternal read_external);

  int64_t opset = 0;

  /// Returns a constant as a tensor, which shares the file's memory where it can. Four bits become eight.
  Tensor tensor(const proto::Constant& constant) const;
  bool has_four_bits(const std::string& constant) const;

 private:
  std::optional<std::string> lacks(const FileNode& node) const override;
  std::optional<Operand> constant(const std::string& name, Builder& build) const override;
  std::optional<Original> original(const ImportPlan& plan) const override;
  Operand translate(const FileNode& node, size_t output, const Operands& operands, Builder& build) const override;

  Bytes external_bytes(const proto::Constant& constant, int64_t size) const;
  Tensor nibbles(const proto::Constant& constant, const Shape& shape) const;
  std::optional<Quantization> input_quantization() const;

  std::shared_ptr<const proto::Model> model_;
  std::map<std::string_view, const proto::Constant*> constants_;
  ReadExternal read_external_;
};

/// Converts ONNX's number for an element type.
DType element_type(int64_t code);

}  // namespace posescope::onnx
