#pragma once

#include "importer/builder.h"

namespace posescope {

/// Says from where each row, and then each column, of a resized picture comes.
using Sources = std::array<std::vector<double>, 2>;

/// Takes a picture [1, channels, height, width]. Between whole numbers, the two neighbours are blended.
Operand resampled(Builder& build, const Operand& x, Sources sources);

/// Keys's cubic blends four neighbours.
struct Cubic {
  double a;               // This is the kernel's slope at the first neighbour.
  bool excludes_outside;  // Otherwise the edge is repeated.
};
Operand resampled(Builder& build, Operand x, const Sources& sources, const Cubic& cubic);

}  // namespace posescope
