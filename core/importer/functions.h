#pragma once

#include "importer/builder.h"

// These work element by element, and need more than one of the graph's operators. None overflows in float16 where its
// result would not.
namespace posescope {

Operand leaky_relu(Builder& build, const Operand& x, const Operand& slope);
Operand hard_swish(Builder& build, const Operand& x);
Operand hyperbolic_tangent(Builder& build, const Operand& x);
Operand elu(Builder& build, const Operand& x, float alpha);
Operand mish(Builder& build, const Operand& x);
Operand softplus(Builder& build, const Operand& x);
/// Returns x times the sigmoid of αx.
Operand swish(Builder& build, const Operand& x, float alpha);
/// Returns the form of GELU that has tanh in place of erf.
Operand approximate_gelu(Builder& build, const Operand& x);

}  // namespace posescope
