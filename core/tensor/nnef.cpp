#include "base/limits.h"
#include "tensor/formats.h"

namespace posescope {
namespace {

constexpr std::string_view nnef_magic{"\x4e\xef\x01\x00", 4};
constexpr size_t header_size = 128;

enum ItemType : uint32_t { floating, unsigned_integer, quantized_unsigned, quantized_signed, signed_integer, boolean };

Shape extents(std::string_view bytes) {
  const auto rank = number_at<uint32_t>(bytes, 8);
  if (rank > limits::tensor_rank) fail("rank {} is past the limit of {}", rank, limits::tensor_rank);
  Shape shape;
  for (size_t axis = 0; axis < rank; ++axis) shape.push_back(number_at<uint32_t>(bytes, 12 + 4 * axis));
  return shape;
}

Tensor parse_khronos(const Bytes& file, const Shape& shape) {
  const auto bits = number_at<uint32_t>(file.view, 44), item = number_at<uint32_t>(file.view, 48);
  if (item >= boolean) fail("NNEF item type {} is not supported", item);
  // NNEF 1.0 had one integer type, whose first parameter told whether it is signed.
  const bool is_signed = item == signed_integer || item == quantized_signed ||
                         (item == unsigned_integer && number_at<uint32_t>(file.view, 52) != 0);
  const Kind integer_kind = is_signed ? Kind::signed_integer : Kind::unsigned_integer;
  const Kind kind = item == floating ? Kind::floating : integer_kind;
  return tensor_in(file, header_size, dtype_of(kind, bits), shape);
}

Tensor parse_runvx(const Bytes& file, const Shape& shape) {
  const size_t at = 12 + 4 * shape.size();
  const int item = number_at<uint8_t>(file.view, at);
  if (item != 0 && item != 2 && item != 3) fail("runvx item type {} is not supported", item);
  const Kind integer_kind = item == 2 ? Kind::signed_integer : Kind::unsigned_integer;
  const Kind kind = item == 0 ? Kind::floating : integer_kind;
  return tensor_in(file, number_at<uint32_t>(file.view, 4), dtype_of(kind, number_at<uint8_t>(file.view, at + 1)),
                   shape);
}

}  // namespace

Tensor parse_nnef(const Bytes& file) {
  if (!file.view.starts_with(nnef_magic)) fail_as_foreign(file.view, "an NNEF tensor file");
  const Shape shape = extents(file.view);
  // Both layouts begin alike. After the extents, runvx has the type and its bits, where Khronos has zeros, or at
  // rank 8 a bit count below 256.
  const bool runvx = number_at<uint8_t>(file.view, 12 + 4 * shape.size() + 1) != 0;
  return runvx ? parse_runvx(file, shape) : parse_khronos(file, shape);
}

std::string nnef_header(const Tensor& tensor) {
  const DTypeInfo& type = info(tensor.type);
  if (tensor.bytes().size() > UINT32_MAX) fail("an NNEF file holds at most 4 GB");
  ItemType item = unsigned_integer;
  if (type.kind == Kind::signed_integer) item = signed_integer;
  if (type.kind == Kind::floating) item = floating;
  std::string header(nnef_magic);
  const auto put = [&](auto number) { header += bytes_of(static_cast<uint32_t>(number)); };
  put(tensor.bytes().size());
  put(tensor.shape.size());
  for (size_t axis = 0; axis < 8; ++axis) put(axis < tensor.shape.size() ? tensor.shape[axis] : 0);
  put(8 * type.size);
  put(item);
  header.resize(header_size);
  return header;
}

}  // namespace posescope
