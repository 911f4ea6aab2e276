#pragma once

#include "importer/builder.h"

namespace posescope {

/// Holds how many places are added before and after each axis. A negative count takes some away.
struct Margins {
  Shape before, after;
};

Operand padded_with(Builder& build, Operand x, const Margins& margins, float value);

/// `reflect` mirrors about the outer element, and `symmetric` about its far side.
enum class Border { edge, reflect, symmetric, wrap };
Operand padded_from_itself(Builder& build, Operand x, const Margins& margins, Border border);

/// Takes a picture [1, channels, height, width]. If that was padded with −∞, the pool takes the padding over.
Operand max_pooled(Builder& build, const Operand& x, MaxPool op);

}  // namespace posescope
