// This file holds vector helpers, activations and the epilogue that ends every kernel. kernels.cpp compiles it once for
// each instruction set.

using D = hn::ScalableTag<float>;
using V = hn::Vec<D>;
constexpr D d;
constexpr int64_t vector_width = hn::MaxLanes(D());

HWY_INLINE V splat(float value) { return hn::Set(d, value); }
HWY_INLINE V load(const float* from) { return hn::LoadU(d, from); }

/// This never reads past `count`, where another thread may be writing.
HWY_INLINE V load_first(const float* from, int64_t count) {
  if (count >= vector_width) return load(from);
#if X86_VECTORS
  return hn::MaskedLoad(hn::FirstN(d, count), d, from);
#else
  float part[vector_width] = {};
  std::copy_n(from, count, part);
  return load(part);
#endif
}

HWY_INLINE void store_first(V v, float* to, int64_t count) {
  if (count >= vector_width) return hn::StoreU(v, d, to);
#if X86_VECTORS
  hn::BlendedStore(v, hn::FirstN(d, count), d, to);
#else
  float part[vector_width];
  hn::StoreU(v, d, part);
  std::copy_n(part, count, to);
#endif
}

HWY_INLINE float sum_of(V v) { return hn::GetLane(hn::SumOfLanes(d, v)); }

/// These keep a NaN, so that a fault shows in the outputs. x86 returns the second operand; elsewhere Highway's Max may
/// drop a NaN.
#if X86_VECTORS
HWY_INLINE V at_least(V low, V v) { return hn::Max(low, v); }
HWY_INLINE V at_most(V high, V v) { return hn::Min(high, v); }
#elif ARM_VECTORS
HWY_INLINE V at_least(V low, V v) { return V(vmaxq_f32(low.raw, v.raw)); }
HWY_INLINE V at_most(V high, V v) { return V(vminq_f32(high.raw, v.raw)); }
#else
HWY_INLINE V at_least(V low, V v) { return hn::IfThenElse(hn::Lt(v, low), low, v); }
HWY_INLINE V at_most(V high, V v) { return hn::IfThenElse(hn::Gt(v, high), high, v); }
#endif

/// `Power` is an exponential as a power of two, and the rest.
struct Power {
  V whole, rest;
};

/// Computes e to the `sign` × x. It stops short of subnormal results, which slow some processors a hundredfold.
HWY_INLINE Power power_of_e(V x, float sign) {
  x = at_most(splat(60), at_least(splat(-60), x));
  const V rounder = splat(0x1.8p23F + 127);  // Adding this leaves n, with a float's exponent bias, in the last bits.
  const V log2_e = splat(sign * 1.44269504F), biased = hn::MulAdd(x, log2_e, rounder);
  const V f = hn::MulAdd(x, log2_e, hn::Sub(rounder, biased)), square = hn::Mul(f, f);
  // This polynomial is within 1e-7 of 2 to the f. Its terms go in pairs, so that few wait for one another.
  const auto pair = [&](float constant, float slope) HWY_ATTR { return hn::MulAdd(f, splat(slope), splat(constant)); };
  const V upper = hn::MulAdd(square, pair(0.00967151765F, 0.00132647355F), pair(0.240222424F, 0.0555073395F));
  return {hn::BitCast(d, hn::ShiftLeft<23>(hn::BitCast(hn::RebindToUnsigned<D>(), biased))),
          hn::MulAdd(square, upper, pair(1, 0.693147004F))};
}

HWY_INLINE V exponential(V x) {
  const Power power = power_of_e(x, 1);
  return hn::Mul(power.whole, power.rest);
}

/// Computes 1 / erfc(z) for z from 0 up, from Abramowitz and Stegun 7.1.28. Its inverse is within 3e-7.
HWY_INLINE V one_over_erfc(V z) {
  z = at_most(splat(6), z);
  V p = splat(0.0000430638F);
  for (const float term : {0.0002765672F, 0.0001520143F, 0.0092705272F, 0.0422820123F, 0.0705230784F, 1.0F})
    p = hn::MulAdd(p, z, splat(term));
  for (int squaring = 0; squaring < 4; ++squaring) p = hn::Mul(p, p);
  return p;
}

HWY_INLINE V gelu(V x) {
  const V size = hn::Abs(x), half_erfc = hn::Div(splat(0.5F), one_over_erfc(hn::Mul(size, splat(0.70710678F))));
  return hn::NegMulAdd(size, half_erfc, at_least(splat(0), x));
}

/// Returns `top` times the sigmoid of `x`.
HWY_INLINE V gated(V top, V x) {
  const Power power = power_of_e(x, -1);
  return hn::Div(top, hn::MulAdd(power.whole, power.rest, splat(1)));
}

/// Networks use these only on a few small tensors, such as encodings of position.
HWY_NOINLINE V lane_by_lane(Activation activation, V x) {
  float lanes[vector_width];
  hn::StoreU(x, d, lanes);
  for (float& value : lanes) value = posescope::activate(activation, value);
  return load(lanes);
}

HWY_INLINE V activate(Activation activation, V x) {
  switch (activation) {
    case Activation::none: break;
    case Activation::relu: return at_least(splat(0), x);
    case Activation::relu6: return at_most(splat(6), at_least(splat(0), x));
    case Activation::gelu: return gelu(x);
    case Activation::sigmoid: return gated(splat(1), x);
    case Activation::silu: return gated(x, x);
    case Activation::hard_sigmoid:
      return at_most(splat(1), at_least(splat(0), hn::MulAdd(x, splat(1.0F / 6), splat(0.5F))));
    case Activation::erf: return hn::CopySign(hn::Sub(splat(1), hn::Div(splat(1), one_over_erfc(hn::Abs(x)))), x);
    case Activation::exp: {
      const V root = exponential(hn::Mul(x, splat(0.5F)));  // The square of this root reaches a float's whole range.
      return hn::Mul(root, root);
    }
    case Activation::sqrt: return hn::Sqrt(x);
    case Activation::abs: return hn::Abs(x);
    case Activation::log:
    case Activation::sin:
    case Activation::cos: return lane_by_lane(activation, x);
  }
  return x;
}

HWY_INLINE V round_to_half(V v) {
#if X86_VECTORS || ARM_VECTORS
  return hn::PromoteTo(d, hn::DemoteTo(hn::Rebind<hwy::float16_t, D>(), v));
#else  // Highway's emulation truncates.
  float part[vector_width];
  hn::StoreU(v, d, part);
  for (float& value : part) value = static_cast<float>(Half::from(value));
  return load(part);
#endif
}

/// A product stands in for the division, so a near tie may round the other way than in `quantize`.
HWY_INLINE V to_levels(V x, const Quantize& op, V steps_in_one) {
  const V level = hn::Mul(hn::Round(hn::Mul(x, steps_in_one)), splat(op.step));
  return at_most(splat(op.most), at_least(splat(op.least), level));
}

HWY_NOINLINE void round_rows(const float* in, int64_t in_stride, float* out, int64_t out_stride, int64_t rows,
                             int64_t length, const Activation activation, const Rounding rounding) {
  const auto each = [&](const auto& finish) HWY_ATTR __attribute__((always_inline)) {
    const V steps_in_one = splat(1 / rounding.result.step);
    for (; rows > 0; --rows, in += in_stride, out += out_stride) {
      for (int64_t i = 0; i < length; i += vector_width) {
        V x = load_first(in + i, length - i);
        if (activation != Activation::none) x = activate(activation, x);
        store_first(finish(to_levels(x, rounding.result, steps_in_one)), out + i, length - i);
      }
    }
  };
  if (!rounding.has_silu()) return each([](V x) HWY_ATTR { return x; });
  const V sigmoid_steps = splat(1 / rounding.sigmoid.step), silu_steps = splat(1 / rounding.silu.step);
  each([&](V x) HWY_ATTR __attribute__((always_inline)) {
    const V sigmoid = to_levels(gated(splat(1), x), rounding.sigmoid, sigmoid_steps);
    return to_levels(hn::Mul(x, sigmoid), rounding.silu, silu_steps);
  });
}

/// Handles every kind of `Epilogue`, and rows that end within a vector.
HWY_NOINLINE void epilogue_rows(const float* in, int64_t in_stride, float* out, int64_t out_stride, int64_t rows,
                                int64_t length, const Epilogue epilogue) {
  if (epilogue.rounding != nullptr)
    return round_rows(in, in_stride, out, out_stride, rows, length, epilogue.activation, *epilogue.rounding);
  // The costly activations get loops of their own, with nothing else to decide.
  const auto only = [&](Activation activation) HWY_ATTR __attribute__((always_inline)) {
    for (; rows > 0; --rows, in += in_stride, out += out_stride) {
      for (int64_t i = 0; i < length; i += vector_width) hn::StoreU(activate(activation, load(in + i)), d, out + i);
    }
  };
  if (epilogue.residual == nullptr && epilogue.after == Activation::none && !epilogue.half &&
      length % vector_width == 0) {
    if (epilogue.activation == Activation::gelu) return only(Activation::gelu);
    if (epilogue.activation == Activation::sigmoid) return only(Activation::sigmoid);
  }
  const auto rounded = [&](V v) HWY_ATTR { return epilogue.half ? round_to_half(v) : v; };
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t i = 0; i < length; i += vector_width) {
      V v = rounded(load_first(in + row * in_stride + i, length - i));
      if (epilogue.activation != Activation::none) v = rounded(activate(epilogue.activation, v));
      if (epilogue.residual != nullptr)
        v = rounded(hn::Add(v, load_first(epilogue.residual + row * out_stride + i, length - i)));
      if (epilogue.after != Activation::none) v = rounded(activate(epilogue.after, v));
      store_first(v, out + row * out_stride + i, length - i);
    }
  }
}

/// Calls `job(vector, row, column)` for each vector of a tile.
template <class Vector, int Rows, int Vectors, class Job>
HWY_INLINE void each_of(Vector (&tile)[Rows][Vectors], const Job& job) {
  UNROLLED for (int r = 0; r < Rows; ++r) { UNROLLED for (int v = 0; v < Vectors; ++v) job(tile[r][v], r, v); }
}

/// Stores a tile of sums. The usual cases go straight from the registers.
template <int Rows, int Vectors>
HWY_INLINE void store_tile(V (&sums)[Rows][Vectors], float* out, int64_t stride, int64_t rows, int64_t columns,
                           const Epilogue& epilogue, int64_t residual_offset) {
  using enum Activation;
  const Activation first = epilogue.activation;
  const int64_t last_count = columns - (Vectors - 1) * vector_width;
  if (!(first == none || first == relu || first == relu6 || (first == silu && !epilogue.half)) ||
      !(epilogue.after == none || epilogue.after == relu) || epilogue.rounding != nullptr || last_count <= 0) {
    HWY_ALIGN float tile[vector_width * Rows * Vectors];
    each_of(sums, [&](V& sum, int r, int v) HWY_ATTR { hn::Store(sum, d, tile + (r * Vectors + v) * vector_width); });
    return epilogue_rows(tile, Vectors * vector_width, out, stride, std::min<int64_t>(rows, Rows),
                         std::min(columns, Vectors * vector_width), epilogue.at(residual_offset));
  }
  const auto count = [&](int v) { return v + 1 < Vectors ? vector_width : last_count; };
  const auto round = [](V& sum, int, int) HWY_ATTR { sum = round_to_half(sum); };
  const auto rectify = [](V& sum, int, int) HWY_ATTR { sum = at_least(splat(0), sum); };
  if (epilogue.half) each_of(sums, round);
  if (first == relu || first == relu6) each_of(sums, rectify);
  if (first == relu6) each_of(sums, [](V& sum, int, int) HWY_ATTR { sum = at_most(splat(6), sum); });
  if (first == silu)
    each_of(
        sums, [](V & sum, int, int) HWY_ATTR __attribute__((always_inline)) { sum = gated(sum, sum); });
  if (epilogue.residual != nullptr) {
    each_of(sums, [&, residual = epilogue.residual + residual_offset](V& sum, int r, int v) HWY_ATTR {
      if (r < rows) sum = hn::Add(sum, load_first(residual + r * stride + v * vector_width, count(v)));
    });
    if (epilogue.half) each_of(sums, round);
  }
  if (epilogue.after == relu) each_of(sums, rectify);
  if (rows >= Rows && last_count >= vector_width)
    return each_of(sums,
                   [&](V& sum, int r, int v) HWY_ATTR { hn::StoreU(sum, d, out + r * stride + v * vector_width); });
  each_of(sums, [&](V& sum, int r, int v) HWY_ATTR {
    if (r < rows) store_first(sum, out + r * stride + v * vector_width, count(v));
  });
}

HWY_FLATTEN void epilogue_row(const float* in, float* out, int64_t length, const Epilogue& asked) {
  constexpr int vectors = 8;
  const Epilogue epilogue = asked;
  int64_t i = 0;
  for (; epilogue.rounding == nullptr && i + vectors * vector_width <= length; i += vectors * vector_width) {
    V tile[1][vectors];
    each_of(tile, [&](V& value, int, int v) HWY_ATTR { value = load(in + i + v * vector_width); });
    store_tile(tile, out + i, 0, 1, vectors * vector_width, epilogue, i);
  }
  epilogue_rows(in + i, 0, out + i, 0, 1, length - i, epilogue.at(i));
}
