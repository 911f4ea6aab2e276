// Arrays and pixel buffers. Padding holds NaN, so that reading it shows.
#include "internal.h"

using namespace coreml_double;
using namespace posescope;

const CFAllocatorRef kCFAllocatorDefault = nullptr;
const CFStringRef kCVPixelBufferIOSurfacePropertiesKey = (CFStringRef) @"IOSurfaceProperties";

CVReturn CVPixelBufferCreate(CFAllocatorRef, size_t width, size_t height, uint32_t format, CFDictionaryRef attributes,
                             CVPixelBufferRef* made) {
  if (format != kCVPixelFormatType_OneComponent16Half) abort();
  if (behaviour.has_no_pixel_buffers) return kCVReturnInvalidSize;
  const size_t row = (width + 31) / 32 * 32;
  const bool on_a_surface = [(NSDictionary*)attributes objectForKey:(id)kCVPixelBufferIOSurfacePropertiesKey] != nil;
  *made = new CVBuffer{int64_t(width), int64_t(height), int64_t(row), on_a_surface,
                       std::vector<uint16_t>(row * height, 0xffff)};
  ++counts.live_objects;
  return kCVReturnSuccess;
}

void CVPixelBufferRelease(CVPixelBufferRef buffer) {
  if (--buffer->references > 0) return;
  --counts.live_objects;
  delete buffer;
}

CVReturn CVPixelBufferLockBaseAddress(CVPixelBufferRef buffer, CVPixelBufferLockFlags) { return ++buffer->locks, 0; }
CVReturn CVPixelBufferUnlockBaseAddress(CVPixelBufferRef buffer, CVPixelBufferLockFlags) { return --buffer->locks, 0; }
void* CVPixelBufferGetBaseAddress(CVPixelBufferRef buffer) {
  return buffer->locks > 0 ? buffer->halves.data() : nullptr;
}
size_t CVPixelBufferGetBytesPerRow(CVPixelBufferRef buffer) { return 2 * buffer->row; }

static NSArray* numbers(const Shape& shape) {
  NSMutableArray* array = [NSMutableArray array];
  for (const int64_t n : shape) [array addObject:[NSNumber numberWithLong:n]];
  return array;
}

bool is_shared(MLMultiArray* array) { return [array pixelBuffer] != nullptr && [array pixelBuffer]->on_a_surface; }

Tensor tensor_of(MLMultiArray* array) {
  Tensor tensor{[array dataType] == MLMultiArrayDataTypeFloat16 ? DType::f16 : DType::f32};
  for (NSNumber* n in [array shape]) tensor.shape.push_back([n longValue]);
  for (NSNumber* n in [array strides]) tensor.strides.push_back([n longValue]);
  tensor.data = static_cast<std::byte*>([[array valueForKey:@"pointer"] pointerValue]);
  return tensor;
}

@implementation MLMultiArray
FIELD(NSArray*, shape)
FIELD(NSArray*, strides)
- (instancetype)initWithDataPointer:(void*)pointer
                              shape:(NSArray*)shape
                           dataType:(MLMultiArrayDataType)type
                            strides:(NSArray*)strides
                        deallocator:(void (^)(void*))deallocator
                              error:(NSError**)error {
  self = [self init];
  [fields addEntriesFromDictionary:@{
    @"pointer" : [NSValue valueWithPointer:pointer],
    @"shape" : shape,
    @"strides" : strides,
    @"type" : [NSNumber numberWithLong:type],
    @"free" : [NSValue valueWithPointer:_Block_copy(deallocator)]
  }];
  return self;
}
- (instancetype)initWithPixelBuffer:(CVPixelBufferRef)pixels shape:(NSArray*)shape {
  Shape padded;
  for (NSNumber* n in shape) padded.push_back([n longValue]);
  if (padded.back() != pixels->width || count(padded) != pixels->width * pixels->height) abort();
  padded.back() = pixels->row;
  ++pixels->references;
  self = [self initWithDataPointer:pixels->halves.data()
                             shape:shape
                          dataType:MLMultiArrayDataTypeFloat16
                           strides:numbers(dense_strides(padded))
                       deallocator:^(void*) {
                         CVPixelBufferRelease(pixels);
                       }
                             error:nullptr];
  [fields setObject:[NSValue valueWithPointer:pixels] forKey:@"pixels"];
  return self;
}
- (CVPixelBufferRef)pixelBuffer {
  return static_cast<CVPixelBufferRef>([[fields objectForKey:@"pixels"] pointerValue]);
}
- (void)dealloc {
  const auto deallocator = (void (^)(void*))[[fields objectForKey:@"free"] pointerValue];
  deallocator([[fields objectForKey:@"pointer"] pointerValue]);
  _Block_release(deallocator);
  [super dealloc];
}
- (MLMultiArrayDataType)dataType {
  return static_cast<MLMultiArrayDataType>([[fields objectForKey:@"type"] longValue]);
}
- (void)getBytesWithHandler:(void (^)(const void*, NSInteger))handler {
  if ([self pixelBuffer] != nullptr) ++[self pixelBuffer]->locks;  // for good, which Apple's header allows
  const Tensor tensor = tensor_of(self);
  handler(tensor.data, tensor.shape[0] * tensor.strides[0] * info(tensor.type).size);
}
- (void)getMutableBytesWithHandler:(void (^)(void*, NSInteger, NSArray*))handler {
  [self getBytesWithHandler:^(const void* bytes, NSInteger size) {
    handler(const_cast<void*>(bytes), size, [self strides]);
  }];
}
@end

MLMultiArray* own_array(const Shape& shape) {
  Shape padded = shape;
  if (behaviour.pads_rows) padded.back() = padded.back() / 32 * 32 + 32;
  void* memory = memset(malloc(4 * count(padded)), 0xff, 4 * count(padded));
  return [[[MLMultiArray alloc]
      initWithDataPointer:memory
                    shape:numbers(shape)
                 dataType:behaviour.returns_float32 ? MLMultiArrayDataTypeFloat32 : MLMultiArrayDataTypeFloat16
                  strides:numbers(dense_strides(padded))
              deallocator:^(void* bytes) {
                free(bytes);
              }
                    error:nullptr] autorelease];
}
