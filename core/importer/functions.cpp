#include "importer/functions.h"

#include <numbers>

namespace posescope {

Operand leaky_relu(Builder& build, const Operand& x, const Operand& slope) {
  const Operand slopes = build.with_rank(slope, x.rank());
  const bool is_picture = !x.constant && x.rank() == 4 && slopes.rank() == 4 && slopes.constant;
  if (const int64_t axis = is_picture ? x.order().back() : 0;
      is_picture && count(slopes.shape) == x.shape[axis] && slopes.shape[axis] == x.shape[axis])
    return build.along(axis, Prelu{}, x, {build.weights(slopes.constant.reshaped({x.shape[axis]}), "slope")});
  const Operand negative =
      build.combined(Combine::Kind::multiply, build.combined(Combine::Kind::minimum, x, number(0)), slope);
  return build.combined(Combine::Kind::add, build.activated(Activation::relu, x), negative);
}

Operand hard_swish(Builder& build, const Operand& x) {
  return build.combined(Combine::Kind::multiply, x, build.activated(Activation::hard_sigmoid, x));
}

Operand hyperbolic_tangent(Builder& build, const Operand& x) {
  const Operand half = build.activated(Activation::sigmoid, build.combined(Combine::Kind::multiply, x, number(2)));
  return build.combined(Combine::Kind::subtract, build.combined(Combine::Kind::multiply, half, number(2)), number(1));
}

Operand elu(Builder& build, const Operand& x, float alpha) {
  using enum Combine::Kind;
  const Operand power = build.activated(Activation::exp, build.combined(minimum, x, number(0)));
  const Operand below_zero = build.combined(multiply, build.combined(subtract, power, number(1)), number(alpha));
  return build.combined(add, build.activated(Activation::relu, x), below_zero);
}

/// With p for the sigmoid of x and q = p (2 − p), the tanh of x's softplus is q / (2 − q).
Operand mish(Builder& build, const Operand& x) {
  using enum Combine::Kind;
  const Operand p = build.activated(Activation::sigmoid, x);
  const Operand q = build.combined(multiply, p, build.combined(subtract, number(2), p));
  return build.combined(multiply, x, build.combined(divide, q, build.combined(subtract, number(2), q)));
}

Operand softplus(Builder& build, const Operand& x) {
  const Operand sigmoid = build.activated(Activation::sigmoid, build.activated(Activation::abs, x));
  return build.combined(Combine::Kind::subtract, build.activated(Activation::relu, x),
                        build.activated(Activation::log, sigmoid));
}

Operand swish(Builder& build, const Operand& x, float alpha) {
  if (alpha == 1) return build.activated(Activation::silu, x);
  const Operand scaled = build.combined(Combine::Kind::multiply, x, number(alpha));
  return build.combined(Combine::Kind::multiply, x, build.activated(Activation::sigmoid, scaled));
}

/// Half of 1 + tanh(u) is the sigmoid of 2u.
Operand approximate_gelu(Builder& build, const Operand& x) {
  using enum Combine::Kind;
  const float linear = 2 * std::sqrt(2 / std::numbers::pi_v<float>), cubic = 0.044715F * linear;
  const Operand squared = build.combined(multiply, build.combined(multiply, x, number(cubic)), x);
  const Operand twice_u = build.combined(multiply, x, build.combined(add, squared, number(linear)));
  return build.combined(multiply, x, build.activated(Activation::sigmoid, twice_u));
}

}  // namespace posescope
