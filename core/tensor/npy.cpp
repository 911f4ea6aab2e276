#include <algorithm>
#include <array>
#include <charconv>

#include "base/limits.h"
#include "base/text.h"
#include "tensor/formats.h"

namespace posescope {
namespace {

constexpr std::string_view npy_magic = "\x93NUMPY";

// NumPy has no bfloat16 of its own. It saves the one from ml_dtypes as two opaque bytes, 'V2'.
constexpr std::array<std::pair<char, Kind>, 5> kinds{{{'f', Kind::floating},
                                                      {'V', Kind::brain_floating},
                                                      {'i', Kind::signed_integer},
                                                      {'u', Kind::unsigned_integer},
                                                      {'b', Kind::boolean}}};

/// Returns what follows "'key':" in the header's Python dictionary.
std::string_view field(std::string_view header, std::string_view key) {
  const size_t at = header.find_first_not_of(' ', header.find(':', header.find(key)) + 1);
  if (header.find(key) == std::string_view::npos || at == std::string_view::npos) fail("the header has no '{}'", key);
  return header.substr(at);
}

Shape parse_shape(std::string_view text) {
  if (!text.starts_with('(') || text.find(')') > 256) fail("the header's shape is broken");
  Shape shape;
  for (const std::string& part : split(text.substr(1, text.find(')') - 1), ',')) {
    const size_t at = part.find_first_not_of(' ');
    if (at == std::string::npos) continue;
    if (std::from_chars(&part[at], part.data() + part.size(), shape.emplace_back()).ec != std::errc())
      fail("the header's shape is broken");
  }
  return shape;
}

Tensor with_bytes_swapped(const Tensor& tensor) {
  Tensor swapped = tensor.clone();
  const int64_t size = info(tensor.type).size;
  for (int64_t i = tensor.size(); i-- > 0;) std::reverse(swapped.data + i * size, swapped.data + (i + 1) * size);
  return swapped;
}

}  // namespace

Tensor parse_npy(const Bytes& file) {
  if (!file.view.starts_with(npy_magic)) fail_as_foreign(file.view, "a .npy file");
  const int version = number_at<uint8_t>(file.view, 6);
  if (version < 1 || version > 3) fail(".npy version {} is not supported", version);
  const size_t start = version == 1 ? 10 : 12;
  const size_t length = version == 1 ? number_at<uint16_t>(file.view, 8) : number_at<uint32_t>(file.view, 8);
  if (length > limits::header_bytes) fail("the header is past the limit of {} MB", limits::header_bytes >> 20);
  if (start + length > file.view.size()) fail("the file is truncated inside its header");
  const std::string_view header = file.view.substr(start, length), description = field(header, "descr");

  const auto* kind =
      std::ranges::find(kinds, description.size() > 4 ? description[2] : '?', &std::pair<char, Kind>::first);
  if (kind == kinds.end() || description[4] != description[0])
    fail("only numbers are supported, not this file's element type");
  const DType type = dtype_of(kind->second, int64_t{8} * (description[3] - '0'));
  Shape shape = parse_shape(field(header, "shape"));
  const bool fortran = field(header, "fortran_order").starts_with("True");
  if (fortran) std::ranges::reverse(shape);
  Tensor tensor = tensor_in(file, start + length, type, shape);
  if (description[1] == '>') tensor = with_bytes_swapped(tensor);
  if (fortran) {
    std::ranges::reverse(tensor.shape);
    std::ranges::reverse(tensor.strides);
  }
  return tensor;
}

std::string npy_header(const Tensor& tensor) {
  const DTypeInfo& type = info(tensor.type);
  std::string extents;
  for (const int64_t extent : tensor.shape) extents += fmt::format("{}, ", extent);
  const char letter = std::ranges::find(kinds, type.kind, &std::pair<char, Kind>::second)->first;
  std::string text = fmt::format("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': ({})}}",
                                 type.size == 1 ? '|' : '<', letter, type.size, extents);
  text.append(63 - (10 + text.size()) % 64, ' ').append("\n");
  return std::string(npy_magic) + bytes_of(uint16_t{1}) + bytes_of(static_cast<uint16_t>(text.size())) + text;
}

}  // namespace posescope
