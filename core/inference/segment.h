#pragma once

#include <cstdint>

namespace posescope {

/// A stretch of frames that follow from each other, so that people can be followed through it.
struct SegmentId {
  int64_t source = 0;  // counts the sources that were opened
  int64_t number = 0;  // changes at a jump, a new picture or a reconnection

  bool operator==(const SegmentId&) const = default;
};

}  // namespace posescope
