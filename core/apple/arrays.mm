#include "apple/arrays.h"

#include <unistd.h>

#include "base/scope_exit.h"

namespace posescope::coreml {
namespace {

using Use = std::function<void(const Tensor&)>;

NSArray* numbers(const Shape& shape) {
  NSMutableArray* array = [NSMutableArray array];
  for (const int64_t value : shape) [array addObject:[NSNumber numberWithLongLong:value]];
  return array;
}

Shape numbers(NSArray* array) {
  Shape shape;
  for (NSNumber* value in array) shape.push_back([value longLongValue]);
  return shape;
}

DType type_of(MLMultiArray* array) {
  const MLMultiArrayDataType type = [array dataType];
  if (type == MLMultiArrayDataTypeFloat16) return DType::f16;
  if (type == MLMultiArrayDataTypeFloat32) return DType::f32;
  if (type == MLMultiArrayDataTypeDouble) return DType::f64;
  if (type == MLMultiArrayDataTypeInt32) return DType::i32;
  fail("Core ML gave an output of the unknown type {:#x}", static_cast<long>(type));
}

/// Makes an array in a pixel buffer, whose width is the last axis and whose height is all the others.
MLMultiArray* pixel_array(const Shape& shape) {
  CVPixelBufferRef pixels = nullptr;
  NSDictionary* on_a_surface = @{(id)kCVPixelBufferIOSurfacePropertiesKey : @{}};
  if (CVPixelBufferCreate(kCFAllocatorDefault, shape.back(), count(shape) / shape.back(),
                          kCVPixelFormatType_OneComponent16Half, (CFDictionaryRef)on_a_surface,
                          &pixels) != kCVReturnSuccess)
    return nil;
  const ScopeExit release([&] { CVPixelBufferRelease(pixels); });
  return [[[MLMultiArray alloc] initWithPixelBuffer:pixels shape:numbers(shape)] autorelease];
}

/// Makes an array in plain memory that is page-aligned, as Core ML asks of output backings.
MLMultiArray* plain_array(const Shape& shape) {
  const auto page = static_cast<size_t>(getpagesize());
  void* memory = std::aligned_alloc(page, (count(shape) * sizeof(Half) / page + 1) * page);
  if (memory == nullptr) fail("out of memory for an array of shape {}", to_string(shape));
  NSError* error = nil;
  MLMultiArray* array = [[MLMultiArray alloc] initWithDataPointer:memory
                                                            shape:numbers(shape)
                                                         dataType:MLMultiArrayDataTypeFloat16
                                                          strides:numbers(dense_strides(shape))
                                                      deallocator:^(void* bytes) {
                                                        std::free(bytes);
                                                      }
                                                            error:&error];
  require(array != nil, error, "Core ML refused a buffer");
  return [array autorelease];
}

/// This avoids the array's own methods, which may leave the pixel buffer locked. Core ML refuses such a backing.
void use_pixels(MLMultiArray* array, CVPixelBufferLockFlags flags, const Use& use) {
  CVPixelBufferRef pixels = [array pixelBuffer];
  if (CVPixelBufferLockBaseAddress(pixels, flags) != kCVReturnSuccess) fail("a pixel buffer can't be locked");
  const ScopeExit unlock([&] { CVPixelBufferUnlockBaseAddress(pixels, flags); });
  Shape padded = shape_of(array);
  const int64_t width = padded.back();
  padded.back() = static_cast<int64_t>(CVPixelBufferGetBytesPerRow(pixels) / sizeof(Half));
  use(Tensor::view(DType::f16, padded, CVPixelBufferGetBaseAddress(pixels)).slice(padded.size() - 1, 0, width));
}

/// Returns false if the strides reach past the memory, since nothing may be thrown from inside Core ML's handlers.
bool use_bytes(Tensor view, const void* bytes, NSInteger size, NSArray* strides, const Use& use) {
  view.data = static_cast<std::byte*>(const_cast<void*>(bytes));
  view.strides = numbers(strides);
  if (view.strides.size() != view.shape.size()) return false;
  int64_t last = 0;
  for (size_t axis = 0; axis < view.shape.size(); ++axis) last += (view.shape[axis] - 1) * view.strides[axis];
  if ((last + 1) * info(view.type).size > size) return false;
  use(view);
  return true;
}

void use_array(MLMultiArray* array, bool writing, const Use& use) {
  if ([array pixelBuffer] != nullptr && type_of(array) == DType::f16)
    return use_pixels(array, writing ? CVPixelBufferLockFlags{} : kCVPixelBufferLock_ReadOnly, use);
  const Tensor view = Tensor::view(type_of(array), shape_of(array), nullptr);
  bool in_bounds = false;
  const auto handle = [&](const void* bytes, NSInteger size, NSArray* strides) {
    in_bounds = use_bytes(view, bytes, size, strides, use);
  };
  if (writing) {
    [array getMutableBytesWithHandler:^(void* bytes, NSInteger size, NSArray* strides) {
      handle(bytes, size, strides);
    }];
  } else {
    [array getBytesWithHandler:^(const void* bytes, NSInteger size) {
      handle(bytes, size, [array strides]);
    }];
  }
  if (!in_bounds) fail("Core ML gave an array whose strides reach past its memory");
}

}  // namespace

MLMultiArray* make_array(const Shape& shape, bool shared) {
  MLMultiArray* array = shared && !shape.empty() && count(shape) > 0 ? pixel_array(shape) : nil;
  return array != nil ? array : plain_array(shape);
}

Shape shape_of(MLMultiArray* array) { return numbers([array shape]); }

void read_array(MLMultiArray* array, const Use& read) { use_array(array, false, read); }
void write_array(MLMultiArray* array, const Use& write) { use_array(array, true, write); }

}  // namespace posescope::coreml
