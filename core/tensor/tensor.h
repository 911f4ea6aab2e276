#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "tensor/dtype.h"

namespace posescope {

using Shape = std::vector<int64_t>;

/// Fails on a negative extent, and past the limits on rank and size.
int64_t count(const Shape& shape);
Shape dense_strides(const Shape& shape);
std::string to_string(const Shape& shape);

/// Returns the shape that both become under NumPy's rules. Fails if there is none.
Shape broadcast(const Shape& a, const Shape& b);

/// Returns the axes from 0 to before `rank`.
Shape in_order(size_t rank);

/// Returns the entries of `from` at `axes`.
Shape pick(const Shape& from, const Shape& axes);

/// Returns the order that undoes `axes`.
Shape inverse(const Shape& axes);

/// Returns the index of the `position`th element, counted in row-major order.
Shape index_of(int64_t position, const Shape& shape);

/// `Tensor` is a handle on strided memory. Copies and views share the elements.
struct Tensor {
  DType type = DType::f32;
  Shape shape;
  Shape strides;  // The strides count elements.
  std::byte* data = nullptr;
  std::shared_ptr<const void> owner;  // There is no owner when the caller keeps the memory alive.

  static Tensor zeros(DType type, Shape shape);
  static Tensor of(Shape shape, std::span<const float> values);

  /// Wraps dense elements in memory that someone else owns. They need not be aligned, unless `floats` is called.
  static Tensor view(DType type, Shape shape, const void* data, std::shared_ptr<const void> owner = {});

  explicit operator bool() const { return data != nullptr; }
  int64_t size() const { return count(shape); }
  bool is_dense() const;

  /// Returns elements `begin` to `end` along one axis.
  Tensor slice(size_t axis, int64_t begin, int64_t end) const;
  Tensor permuted(const Shape& axes) const;
  Tensor reshaped(Shape new_shape) const;

  /// Returns a view that repeats the elements, to a shape that `broadcast` gives.
  Tensor repeated(const Shape& new_shape) const;

  /// Returns a tensor that is dense, aligned and of this type: this one where it already is, or else a copy.
  Tensor as(DType new_type) const;
  Tensor clone() const;

  float* floats() const { return reinterpret_cast<float*>(data); }

  /// Returns the memory of a dense tensor.
  std::string_view bytes() const;
};

struct NamedTensor {
  std::string name;
  Tensor tensor;
};

/// Copies between equal shapes, whatever the types and strides. Integers saturate. Never allocates.
void copy(const Tensor& from, const Tensor& to);

/// Returns the parts one after another along an axis, in the first one's type.
Tensor concatenated(const std::vector<Tensor>& parts, size_t axis);

/// Returns a copy of the slices at `places` along an axis.
Tensor gathered(const Tensor& from, size_t axis, const Shape& places);

/// `Exact` is a value of any element type. A double alone loses a 64-bit integer's last digits, and Apple silicon has
/// nothing wider.
struct Exact {
  double nearest = 0, rest = 0;

  double operator-(const Exact& other) const { return (nearest - other.nearest) + (rest - other.rest); }

  /// Writes all the digits of a value that came from an integer.
  std::string whole_digits() const;
};

/// Reads consecutive elements, in row-major order, starting at the `first`th.
void read_values(const Tensor& tensor, int64_t first, std::span<Exact> values);

/// Gives back the memory of a tensor that is a view of a mapped file. It stays valid.
void release_pages(const Tensor& tensor);

}  // namespace posescope
