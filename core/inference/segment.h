#pragma once

#include <cstdint>

namespace posescope {

/// A segment is an unbroken run of frames, through which people can be tracked.
struct SegmentId {
  int64_t source = 0;  // This counts the sources that were opened.
  int64_t number = 0;  // This changes at a jump, a new picture or a reconnection.

  bool operator==(const SegmentId&) const = default;
};

}  // namespace posescope
