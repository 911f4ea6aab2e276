// These kernels work on one row. kernels.cpp compiles them once for each instruction set.

void prelu(const float* in, const float* slopes, float* out, int64_t length) {
  for (int64_t i = 0; i < length; i += vector_width) {
    const V x = load(in + i);
    store_first(hn::IfThenElse(hn::Lt(x, splat(0)), hn::Mul(x, load(slopes + i)), x), out + i, length - i);
  }
}

/// Comparisons hold the bounds, since a minimum or maximum would lose a NaN.
void quantize(const float* in, float* out, int64_t length, const Quantize& op) {
  const V step = splat(op.step), least = splat(op.least), most = splat(op.most);
  for (int64_t i = 0; i < length; i += vector_width) {
    V x = load(in + i);
    if (op.step > 0) {
      const V steps = hn::Div(x, step), nudge = hn::Min(hn::Max(steps, splat(-op.nudge)), splat(op.nudge));
      x = hn::Mul(hn::Round(hn::Add(steps, nudge)), step);
    }
    x = hn::IfThenElse(hn::Lt(x, least), least, x);
    store_first(hn::IfThenElse(hn::Gt(x, most), most, x), out + i, length - i);
  }
}

HWY_INLINE V only_first(V v, int64_t count) {
  return count >= vector_width ? v : hn::IfThenElseZero(hn::FirstN(d, count), v);
}

/// Calls `job(offset, count)` for each vector of a row. The count is a constant for all but a last, short one.
template <class Job>
HWY_INLINE void along(int64_t length, const Job& job) {
  int64_t i = 0;
  for (; i + vector_width <= length; i += vector_width) job(i, vector_width);
  if (i < length) job(i, length - i);
}

HWY_FLATTEN void layer_norm(const float* in, const float* scale, const float* shift, float epsilon, float* out,
                            int64_t length) {
  V total = splat(0), squares = splat(0);
  along(length, [&](int64_t i, int64_t count) HWY_ATTR { total = hn::Add(total, only_first(load(in + i), count)); });
  const V mean = splat(sum_of(total) / static_cast<float>(length));
  along(length, [&](int64_t i, int64_t count) HWY_ATTR {
    const V centred = only_first(hn::Sub(load(in + i), mean), count);
    squares = hn::MulAdd(centred, centred, squares);
  });
  const V factor = splat(1 / std::sqrt(sum_of(squares) / static_cast<float>(length) + epsilon));
  along(length, [&](int64_t i, int64_t count) HWY_ATTR {
    store_first(hn::MulAdd(hn::Mul(hn::Sub(load(in + i), mean), factor), load(scale + i), load(shift + i)), out + i,
                count);
  });
}

HWY_FLATTEN void softmax(float* row, float scale, int64_t length) {
  V most = splat(row[0]), total = splat(0);
  along(length, [&](int64_t i, int64_t count) HWY_ATTR {
    most = hn::Max(most,
                   count >= vector_width ? load(row + i) : hn::IfThenElse(hn::FirstN(d, count), load(row + i), most));
  });
  most = hn::MaxOfLanes(d, most);
  along(length, [&](int64_t i, int64_t count) HWY_ATTR {
    const V weight = only_first(exponential(hn::Mul(hn::Sub(load(row + i), most), splat(scale))), count);
    total = hn::Add(total, weight);
    store_first(weight, row + i, count);
  });
  const V factor = splat(1 / sum_of(total));
  along(length,
        [&](int64_t i, int64_t count) HWY_ATTR { store_first(hn::Mul(load(row + i), factor), row + i, count); });
}
