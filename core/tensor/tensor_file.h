#pragma once

#include <optional>

#include "base/files.h"
#include "tensor/tensor.h"

namespace posescope {

/// What a raw file can't say of itself.
struct RawLayout {
  std::optional<DType> type;
  std::optional<Shape> shape;  // one axis if not given
};

/// Reads .npy, NNEF, safetensors or raw. The tensors are views of the mapped file.
std::vector<NamedTensor> read_tensors(const fs::path& path, const RawLayout& raw = {});

/// The tensor of this name, or with no name the only one.
Tensor pick_tensor(const std::vector<NamedTensor>& tensors, const std::string& name);

/// Fails unless the extension is .npy, .dat, .safetensors, .raw or .bin.
void check_tensor_extension(const fs::path& path);

/// The format follows the extension.
void write_tensor(const fs::path& path, const NamedTensor& entry);

}  // namespace posescope
