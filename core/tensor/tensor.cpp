#include "tensor/tensor.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <fmt/ranges.h>
#include <numeric>

#include "base/error.h"
#include "base/files.h"
#include "base/limits.h"
#include "base/mapped_file.h"

namespace posescope {
namespace {

__extension__ using Int128 = __int128;

/// Calls `job` with a value of the C++ type that stores `type`.
template <class Job>
void with_storage(DType type, Job&& job) {
  switch (type) {
    case DType::f16: return job(Half{});
    case DType::bf16: return job(BrainFloat{});
    case DType::f32: return job(float{});
    case DType::f64: return job(double{});
    case DType::i8: return job(int8_t{});
    case DType::i16: return job(int16_t{});
    case DType::i32: return job(int32_t{});
    case DType::i64: return job(int64_t{});
    case DType::boolean:
    case DType::u8: return job(uint8_t{});
    case DType::u16: return job(uint16_t{});
    case DType::u32: return job(uint32_t{});
    case DType::u64: return job(uint64_t{});
  }
}

template <class To, class From>
To convert(From value) {
  if constexpr (std::is_same_v<To, From>) {
    return value;
  } else if constexpr (std::is_class_v<From>) {
    return convert<To>(static_cast<float>(value));
  } else if constexpr (std::is_same_v<To, Exact>) {
    Exact exact{static_cast<double>(value)};
    if constexpr (std::is_integral_v<From> && sizeof(From) == 8)
      exact.rest = static_cast<double>(value - static_cast<Int128>(exact.nearest));
    return exact;
  } else if constexpr (std::is_class_v<To>) {
    return To::from(static_cast<float>(value));
  } else if constexpr (std::is_integral_v<To>) {
    using Range = std::numeric_limits<To>;
    // A double rounds a 64-bit limit up, so whatever is below it fits.
    using Wide = std::conditional_t<std::is_integral_v<From>, Int128, double>;
    const auto wide = static_cast<Wide>(value);
    if (std::isnan(static_cast<double>(value))) return 0;
    if (wide <= static_cast<Wide>(Range::min())) return Range::min();
    if (wide >= static_cast<Wide>(Range::max())) return Range::max();
    return static_cast<To>(wide);
  } else {
    return static_cast<To>(value);
  }
}

template <class From, class To>
void convert_row(const std::byte* from, int64_t from_stride, std::byte* to, int64_t to_stride, int64_t length) {
  for (int64_t i = 0; i < length; ++i) {
    From value;
    std::memcpy(&value, from + i * from_stride, sizeof value);
    const To result = convert<To>(value);
    std::memcpy(to + i * to_stride, &result, sizeof result);
  }
}

using RowConverter = decltype(&convert_row<float, float>);

void copy_axis(const Tensor& from, const Tensor& to, size_t axis, const std::byte* in, std::byte* out,
               RowConverter row) {
  const int64_t in_stride = from.strides[axis] * info(from.type).size,
                out_stride = to.strides[axis] * info(to.type).size;
  if (axis + 1 == from.shape.size()) return row(in, in_stride, out, out_stride, from.shape[axis]);
  for (int64_t i = 0; i < from.shape[axis]; ++i)
    copy_axis(from, to, axis + 1, in + i * in_stride, out + i * out_stride, row);
}

}  // namespace

int64_t count(const Shape& shape) {
  if (std::ssize(shape) > limits::tensor_rank)
    fail("rank {} is past the limit of {}", shape.size(), limits::tensor_rank);
  int64_t total = 1;  // Extents of zero are left out of the total, so that strides stay in range too.
  for (const int64_t extent : shape) {
    if (extent < 0) fail("shape {} has a negative extent", to_string(shape));
    if (extent > limits::tensor_elements / total)
      fail("shape {} is past the limit of {} elements", to_string(shape), limits::tensor_elements);
    total *= std::max<int64_t>(extent, 1);
  }
  return std::ranges::count(shape, 0) > 0 ? 0 : total;
}

Shape dense_strides(const Shape& shape) {
  count(shape);
  Shape strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis-- > 1;) strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

std::string to_string(const Shape& shape) { return fmt::format("{}", shape); }

Shape broadcast(const Shape& a, const Shape& b) {
  if (a.size() < b.size()) return broadcast(b, a);
  Shape both = a;
  for (size_t axis = 0; axis < b.size(); ++axis) {
    int64_t& extent = both[a.size() - b.size() + axis];
    if (extent == 1) extent = b[axis];
    if (b[axis] != 1 && b[axis] != extent) fail("shapes {} and {} don't fit together", to_string(a), to_string(b));
  }
  return both;
}

Shape in_order(size_t rank) {
  Shape axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

Shape pick(const Shape& from, const Shape& axes) {
  Shape result;
  for (const int64_t axis : axes) result.push_back(from[axis]);
  return result;
}

Shape inverse(const Shape& axes) {
  Shape result(axes.size());
  for (size_t i = 0; i < axes.size(); ++i) result[axes[i]] = static_cast<int64_t>(i);
  return result;
}

Shape index_of(int64_t position, const Shape& shape) {
  Shape index(shape.size());
  for (size_t axis = shape.size(); axis-- > 0 && shape[axis] > 0; position /= shape[axis])
    index[axis] = position % shape[axis];
  return index;
}

Tensor Tensor::zeros(DType type, Shape shape) {
  const std::shared_ptr<void> memory(std::calloc(std::max<size_t>(count(shape), 1), info(type).size), std::free);
  if (!memory) fail("out of memory for a tensor of shape {}", to_string(shape));
  return view(type, std::move(shape), memory.get(), memory);
}

Tensor Tensor::of(Shape shape, std::span<const float> values) {
  return view(DType::f32, {std::ssize(values)}, values.data()).clone().reshaped(std::move(shape));
}

Tensor Tensor::view(DType type, Shape shape, const void* data, std::shared_ptr<const void> owner) {
  Shape strides = dense_strides(shape);
  return {type, std::move(shape), std::move(strides), static_cast<std::byte*>(const_cast<void*>(data)),
          std::move(owner)};
}

bool Tensor::is_dense() const {
  int64_t expected = 1;
  for (size_t axis = shape.size(); axis-- > 0; expected *= shape[axis]) {
    if (shape[axis] > 1 && strides[axis] != expected) return false;
  }
  return true;
}

Tensor Tensor::slice(size_t axis, int64_t begin, int64_t end) const {
  if (axis >= shape.size() || begin < 0 || begin > end || end > shape[axis]) {
    fail("{}:{} on axis {} lies outside shape {}", begin, end, axis, to_string(shape));
  }
  Tensor part = *this;
  part.shape[axis] = end - begin;
  part.data += begin * strides[axis] * info(type).size;
  return part;
}

Tensor Tensor::permuted(const Shape& axes) const {
  Tensor turned = *this;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    turned.shape[axis] = shape.at(axes.at(axis));
    turned.strides[axis] = strides[axes[axis]];
  }
  return turned;
}

Tensor Tensor::reshaped(Shape new_shape) const {
  if (count(new_shape) != size()) fail("shape {} can't become {}", to_string(shape), to_string(new_shape));
  const Tensor dense = is_dense() ? *this : clone();
  return view(type, std::move(new_shape), dense.data, dense.owner);
}

Tensor Tensor::repeated(const Shape& new_shape) const {
  if (broadcast(shape, new_shape) != new_shape)
    fail("shape {} can't become {}", to_string(shape), to_string(new_shape));
  Tensor wide{type, new_shape, Shape(new_shape.size()), data, owner};
  for (size_t axis = 0; axis < shape.size(); ++axis)
    wide.strides[new_shape.size() - shape.size() + axis] = shape[axis] == 1 ? 0 : strides[axis];
  return wide;
}

Tensor Tensor::as(DType new_type) const {
  if (type == new_type && is_dense() && reinterpret_cast<uintptr_t>(data) % info(type).size == 0) return *this;
  Tensor result = zeros(new_type, shape);
  copy(*this, result);
  return result;
}

Tensor Tensor::clone() const {
  Tensor result = zeros(type, shape);
  copy(*this, result);
  return result;
}

std::string_view Tensor::bytes() const {
  return {reinterpret_cast<const char*>(data), static_cast<size_t>(size() * info(type).size)};
}

void copy(const Tensor& from, const Tensor& to) {
  if (from.shape != to.shape) fail("can't copy shape {} to {}", to_string(from.shape), to_string(to.shape));
  if (from.size() == 0) return;
  RowConverter row = nullptr;
  with_storage(from.type,
               [&]<class From>(From) { with_storage(to.type, [&]<class To>(To) { row = convert_row<From, To>; }); });
  if (!from.is_dense() || !to.is_dense()) {
    copy_axis(from, to, 0, from.data, to.data, row);
  } else if (from.type == to.type) {
    std::memmove(to.data, from.data, from.bytes().size());
  } else {
    row(from.data, info(from.type).size, to.data, info(to.type).size, from.size());
  }
}

Tensor concatenated(const std::vector<Tensor>& parts, size_t axis) {
  Shape shape = parts[0].shape;
  shape[axis] = 0;
  for (const Tensor& part : parts) shape[axis] += part.shape[axis];
  const Tensor whole = Tensor::zeros(parts[0].type, shape);
  int64_t at = 0;
  for (const Tensor& part : parts) {
    copy(part, whole.slice(axis, at, at + part.shape[axis]));
    at += part.shape[axis];
  }
  return whole;
}

Tensor gathered(const Tensor& from, size_t axis, const Shape& places) {
  Shape shape = from.shape;
  shape[axis] = std::ssize(places);
  const Tensor result = Tensor::zeros(from.type, shape);
  for (int64_t i = 0; i < std::ssize(places); ++i)
    copy(from.slice(axis, places[i], places[i] + 1), result.slice(axis, i, i + 1));
  return result;
}

std::string Exact::whole_digits() const {
  return fmt::format("{}", static_cast<Int128>(nearest) + static_cast<Int128>(rest));
}

void read_values(const Tensor& tensor, int64_t first, std::span<Exact> values) {
  with_storage(tensor.type, [&]<class From>(From) {
    constexpr auto size = static_cast<int64_t>(sizeof(From));
    const bool dense = tensor.is_dense();
    for (int64_t done = 0; done < std::ssize(values);) {
      int64_t offset = first + done, length = std::ssize(values) - done;
      if (!dense) {
        const Shape index = index_of(offset, tensor.shape);
        offset = 0;
        for (size_t axis = 0; axis < index.size(); ++axis) offset += index[axis] * tensor.strides[axis];
        length = std::min(length, tensor.shape.back() - index.back());
      }
      convert_row<From, Exact>(tensor.data + offset * size, dense ? size : tensor.strides.back() * size,
                               reinterpret_cast<std::byte*>(&values[done]), sizeof(Exact), length);
      done += length;
    }
  });
}

void release_pages(const Tensor& tensor) {
  if (tensor.is_dense()) release_pages(tensor.owner, tensor.data, tensor.bytes().size());
}

}  // namespace posescope
