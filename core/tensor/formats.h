#pragma once

#include <cstring>

#include "base/error.h"
#include "base/files.h"
#include "tensor/tensor.h"

// These are the layouts of tensor files. A parser returns views of the file's bytes, and a header is followed by dense
// elements.
namespace posescope {

static_assert(std::endian::native == std::endian::little, "tensor files are used in place");

Tensor parse_npy(const Bytes& file);
std::string npy_header(const Tensor& tensor);

Tensor parse_nnef(const Bytes& file);
std::string nnef_header(const Tensor& tensor);

std::vector<NamedTensor> parse_safetensors(const Bytes& file);
std::string safetensors_header(const NamedTensor& entry);

/// Returns the tensor whose elements fill the file from `offset` to its end.
Tensor tensor_in(const Bytes& file, size_t offset, DType type, const Shape& shape);

template <class Number>
Number number_at(std::string_view bytes, size_t offset) {
  if (offset + sizeof(Number) > bytes.size()) fail("the file is truncated inside its header");
  Number number;
  std::memcpy(&number, bytes.data() + offset, sizeof number);
  return number;
}

template <class Number>
std::string bytes_of(Number number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

}  // namespace posescope
