#include "tensor/dtype.h"

#include <array>

#include "base/error.h"
#include "base/text.h"

namespace posescope {
namespace {

constexpr std::array<DTypeInfo, 13> types{{
    {DType::f16, "float16", "f16", Kind::floating, 2},
    {DType::bf16, "bfloat16", "bf16", Kind::brain_floating, 2},
    {DType::f32, "float32", "f32", Kind::floating, 4},
    {DType::f64, "float64", "f64", Kind::floating, 8},
    {DType::i8, "int8", "i8", Kind::signed_integer, 1},
    {DType::i16, "int16", "i16", Kind::signed_integer, 2},
    {DType::i32, "int32", "i32", Kind::signed_integer, 4},
    {DType::i64, "int64", "i64", Kind::signed_integer, 8},
    {DType::u8, "uint8", "u8", Kind::unsigned_integer, 1},
    {DType::u16, "uint16", "u16", Kind::unsigned_integer, 2},
    {DType::u32, "uint32", "u32", Kind::unsigned_integer, 4},
    {DType::u64, "uint64", "u64", Kind::unsigned_integer, 8},
    {DType::boolean, "bool", "bool", Kind::boolean, 1},
}};

}  // namespace

const DTypeInfo& info(DType type) { return types[static_cast<size_t>(type)]; }

DType dtype_of(Kind kind, int64_t bits) {
  for (const DTypeInfo& type : types) {
    if (type.kind == kind && type.size * 8 == bits) return type.type;
  }
  fail("elements of this kind with {} bits are not supported", bits);
}

DType parse_dtype(std::string_view name) {
  const std::string lower = lower_case(name);
  std::vector<std::string> known;
  for (const DTypeInfo& type : types) {
    if (type.name == lower || type.short_name == lower) return type.type;
    known.emplace_back(type.short_name);
  }
  fail("unknown element type '{:.40}'; the types are {}", name, join(known, ", "));
}

}  // namespace posescope
