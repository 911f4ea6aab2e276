#pragma once

#include <map>

#include "tracking/stance.h"

namespace posescope {

/// Settles left and right over whole tracks, by Viterbi's method. The cheapest reading wins, where a sudden flip has a
/// price, and so has each moment in which the network is overruled.
class SideSettler {
 public:
  /// A network that flips the trunk mostly flips the legs and the head with it. So the first pass settles the trunk,
  /// and the second settles where the other parts don't go with it.
  static constexpr int passes = 2;

  /// Takes the people of each frame in turn, in each pass.
  void see(const std::vector<Detection>& people, double time);
  void end_pass();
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

    void see(Stance stance, float seconds, bool strides, double reluctance = 1);
    void settle();
  };

  struct Body {
    std::array<Part, body_parts.size()> parts;
    double seen = -INFINITY;
    size_t frame = 0;
  };
  std::map<int, Body> bodies_;
  bool trunks_settled_ = false;
};

}  // namespace posescope
