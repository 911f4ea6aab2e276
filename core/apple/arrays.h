#pragma once

#include "apple/objc.h"
#include "tensor/tensor.h"

// These functions show Core ML's arrays as tensors.
namespace posescope::coreml {

/// Makes an autoreleased float16 array. With `shared`, it is a pixel buffer, which is the one kind of memory that Core
/// ML says it can share with a device. Otherwise, or if the system has none of this size, it is plain memory.
MLMultiArray* make_array(const Shape& shape, bool shared);

Shape shape_of(MLMultiArray* array);

/// The type and the strides are Core ML's choice. The tensor lasts only for the call.
void read_array(MLMultiArray* array, const std::function<void(const Tensor&)>& read);
void write_array(MLMultiArray* array, const std::function<void(const Tensor&)>& write);

}  // namespace posescope::coreml
