// Kernels that work on one row. Compiled once per instruction set by kernels.cpp.

void blend(const float* a, const float* b, float weight_of_b, float* out, int64_t length) {
  for (int64_t i = 0; i < length; i += lanes) {
    store_first(hn::MulAdd(load(b + i), splat(weight_of_b), hn::Mul(load(a + i), splat(1 - weight_of_b))), out + i,
                length - i);
  }
}

HWY_INLINE V only_first(V v, int64_t count) { return count >= lanes ? v : hn::IfThenElseZero(hn::FirstN(d, count), v); }

void layer_norm(const float* in, const float* scale, const float* shift, float epsilon, float* out, int64_t length) {
  V total = splat(0), squares = splat(0);
  for (int64_t i = 0; i < length; i += lanes) total = hn::Add(total, only_first(load(in + i), length - i));
  const V mean = splat(sum_of(total) / static_cast<float>(length));
  for (int64_t i = 0; i < length; i += lanes) {
    const V centred = only_first(hn::Sub(load(in + i), mean), length - i);
    squares = hn::MulAdd(centred, centred, squares);
  }
  const V factor = splat(1 / std::sqrt(sum_of(squares) / static_cast<float>(length) + epsilon));
  for (int64_t i = 0; i < length; i += lanes) {
    store_first(hn::MulAdd(hn::Mul(hn::Sub(load(in + i), mean), factor), load(scale + i), load(shift + i)), out + i,
                length - i);
  }
}

void softmax(float* row, float scale, int64_t length) {
  V most = splat(row[0]), total = splat(0);
  for (int64_t i = 0; i < length; i += lanes) {
    most = hn::Max(most, hn::IfThenElse(hn::FirstN(d, std::min(lanes, length - i)), load(row + i), splat(row[0])));
  }
  most = hn::MaxOfLanes(d, most);
  for (int64_t i = 0; i < length; i += lanes) {
    const V weight = only_first(exponential(hn::Mul(hn::Sub(load(row + i), most), splat(scale))), length - i);
    total = hn::Add(total, weight);
    store_first(weight, row + i, length - i);
  }
  const V factor = splat(1 / sum_of(total));
  for (int64_t i = 0; i < length; i += lanes) store_first(hn::Mul(load(row + i), factor), row + i, length - i);
}
