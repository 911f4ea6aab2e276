// The declarations of Core Video that posescope uses, for the test double. Names, types and values are Apple's.
#pragma once

#include <cstddef>
#include <cstdint>

using CFAllocatorRef = const struct CFAllocator*;
using CFDictionaryRef = const struct CFDictionary*;
using CFStringRef = const struct CFString*;
using CVPixelBufferRef = struct CVBuffer*;
using CVReturn = int32_t;

enum : CVReturn { kCVReturnSuccess = 0, kCVReturnInvalidSize = -6681 };
enum : uint32_t { kCVPixelFormatType_OneComponent16Half = 0x4c303068 };  // 'L00h'
enum CVPixelBufferLockFlags : uint64_t { kCVPixelBufferLock_ReadOnly = 1 };

extern const CFAllocatorRef kCFAllocatorDefault;
extern const CFStringRef kCVPixelBufferIOSurfacePropertiesKey;

CVReturn CVPixelBufferCreate(CFAllocatorRef allocator, size_t width, size_t height, uint32_t format,
                             CFDictionaryRef attributes, CVPixelBufferRef* made);
void CVPixelBufferRelease(CVPixelBufferRef buffer);
CVReturn CVPixelBufferLockBaseAddress(CVPixelBufferRef buffer, CVPixelBufferLockFlags flags);
CVReturn CVPixelBufferUnlockBaseAddress(CVPixelBufferRef buffer, CVPixelBufferLockFlags flags);
void* CVPixelBufferGetBaseAddress(CVPixelBufferRef buffer);
size_t CVPixelBufferGetBytesPerRow(CVPixelBufferRef buffer);
