#pragma once

#include <optional>

#include "base/files.h"
#include "tensor/tensor.h"

namespace posescope {

/// Holds what a raw file can't say of itself.
struct RawLayout {
  std::optional<DType> type;
  std::optional<Shape> shape;  // Without a shape, the tensor has one axis.
};

/// Reads a .npy, NNEF, safetensors or raw file. The tensors are views of the file's bytes.
std::vector<NamedTensor> read_tensors(const fs::path& path, const RawLayout& raw = {});

/// Returns the tensor of this name, or with no name the only one.
Tensor pick_tensor(const std::vector<NamedTensor>& tensors, const std::string& name);

/// Fails unless the extension is .npy, .dat, .safetensors, .raw or .bin.
void check_tensor_extension(const fs::path& path);

/// The extension chooses the format.
void write_tensor(const fs::path& path, const NamedTensor& entry);

}  // namespace posescope
