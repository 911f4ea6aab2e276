#pragma once

#include <map>

#include "tracking/stance.h"

namespace posescope {

/// Settles left and right over whole tracks, by Viterbi's method. The cheapest reading wins, where a sudden flip has a
/// price, and so has each moment in which the network is overruled.
class SideSettler {
 public:
  /// Takes the people of each frame in turn.
  void see(const std::vector<Detection>& people, double time);
  /// Call it once all frames have been seen.
  void settle();
  /// Takes the same people again, in the same order, and exchanges their sides where that was settled.
  void apply(std::vector<Detection>& people);

 private:
  /// The cheapest reading of a part's stances so far that ends with the sides as given, or with them exchanged.
  struct Reading {
    double cost = 0;
    double owed = 0;  // A jump makes a second kink where it ends. Without this, putting it off would seem cheaper.
    Stance recent, last, speed;
    float widest = 0;  // This is the widest stance of late, as a squared length that fades.
    bool jumped = false;

    Reading continued_by(Stance stance, float seconds, bool strides) const;
  };

  struct Part {
    std::array<Reading, 2> readings;
    std::array<std::vector<bool>, 2> came_exchanged;  // For each reading and frame: which one it went on from.
    std::vector<bool> exchanged;

    void see(Stance stance, float seconds, bool strides);
    void settle();
  };

  struct Body {
    std::array<Part, body_parts.size()> parts;
    double seen = -INFINITY;
    size_t applied = 0;
  };
  std::map<int, Body> bodies_;
};

}  // namespace posescope
