#pragma once

#include <map>

#include "tracking/stance.h"

namespace posescope {

/// Exchanges left and right where a network has suddenly done so, in the whole body or only in the legs or the head.
/// A real turn passes through a side view, where the two coincide, and is left alone.
class SideSwapFilter {
 public:
  void apply(std::vector<Detection>& people, double time);

 private:
  struct Part {
    bool strides = false;
    Stance recent, last, speed;
    float widest = 0;              // This is the widest stance of late, as a squared length that fades.
    float overruling_seconds = 0;  // The past outweighs the network for this much longer.
    bool exchanged = false, jumped = false, glitched = false;

    /// Takes the next stance, and returns whether its sides must be exchanged.
    bool needs_exchange(Stance stance, float seconds, bool trunk_exchanged);
  };

  struct Body {
    std::array<Part, body_parts.size()> parts;
    double seen = 0;
  };
  std::map<int, Body> bodies_;
};

}  // namespace posescope
