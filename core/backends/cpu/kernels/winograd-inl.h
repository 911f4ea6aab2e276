// This file holds the transforms of winograd.h. kernels.cpp compiles it once for each instruction set.

/// Transforms six inputs along one axis. `in(i)` gives them, and `out(i, vector)` takes the results.
template <class In, class Out>
HWY_INLINE void evaluate_at_points(const In& in, const Out& out) {
  using winograd::far, winograd::near;
  const V near2 = splat(near * near), far2 = splat(far * far);
  const V x0 = in(0), x1 = in(1), x2 = in(2), x3 = in(3), x4 = in(4), x5 = in(5);
  const V near_even = hn::NegMulAdd(far2, x2, x4), near_odd = hn::NegMulAdd(far2, x1, x3);
  const V far_even = hn::NegMulAdd(near2, x2, x4), far_odd = hn::NegMulAdd(near2, x1, x3);
  out(0, hn::NegMulAdd(near2, hn::NegMulAdd(far2, x0, x2), near_even));
  out(1, hn::MulAdd(splat(near), near_odd, near_even));
  out(2, hn::NegMulAdd(splat(near), near_odd, near_even));
  out(3, hn::MulAdd(splat(far), far_odd, far_even));
  out(4, hn::NegMulAdd(splat(far), far_odd, far_even));
  out(5, hn::NegMulAdd(near2, near_odd, hn::NegMulAdd(far2, x3, x5)));
}

/// Turns six products along one axis into four results.
template <class In, class Out>
HWY_INLINE void interpolate(const In& in, const Out& out) {
  using winograd::far, winograd::near;
  const V x1 = in(1), x2 = in(2), x3 = in(3), x4 = in(4);
  const V near_even = hn::Add(x1, x2), near_odd = hn::Sub(x1, x2), far_even = hn::Add(x3, x4),
          far_odd = hn::Sub(x3, x4);
  out(0, hn::Add(hn::Add(in(0), near_even), far_even));
  out(1, hn::MulAdd(splat(near), near_odd, hn::Mul(splat(far), far_odd)));
  out(2, hn::MulAdd(splat(near * near), near_even, hn::Mul(splat(far * far), far_even)));
  out(3, hn::MulAdd(splat(near * near * near), near_odd, hn::MulAdd(splat(far * far * far), far_odd, in(5))));
}

template <bool AtEdge>
HWY_NOINLINE HWY_FLATTEN void transform_patch(const Dims size, const float* in, int64_t top, int64_t left, float* out,
                                              int64_t position_stride) {
  constexpr int patch = winograd::patch;
  for (int64_t c = 0; c < size.channels; c += vector_width) {
    V across[patch][patch];
    for (int y = 0; y < patch; ++y) {
      const int64_t row = top + y;
      const auto pixel = [&](int x) HWY_ATTR {
        if (AtEdge && (row < 0 || row >= size.height || left + x < 0 || left + x >= size.width)) return splat(0);
        return load(in + (row * size.width + left + x) * size.channels + c);
      };
      evaluate_at_points(pixel, [&](int x, V v) HWY_ATTR { across[y][x] = v; });
    }
    for (int x = 0; x < patch; ++x) {
      evaluate_at_points([&](int y) HWY_ATTR { return across[y][x]; },
                         [&](int y, V v) HWY_ATTR { hn::StoreU(v, d, out + (x * patch + y) * position_stride + c); });
    }
  }
}

void winograd_inputs(const Im2colShape& windows, const float* in, const winograd::Batch& batch) {
  using winograd::patch, winograd::tile;
  const int64_t tiles_across = divide_up(windows.out_width, tile);
  for (int64_t i = 0; i < batch.tiles; ++i) {
    const int64_t top = (batch.first_tile + i) / tiles_across * tile - windows.padding.top,
                  left = (batch.first_tile + i) % tiles_across * tile - windows.padding.left;
    const bool inside = top >= 0 && left >= 0 && top + patch <= windows.in.height && left + patch <= windows.in.width;
    (inside ? transform_patch<false> : transform_patch<true>)(windows.in, in, top, left,
                                                              batch.data + i * batch.tile_stride,
                                                              batch.position_stride);
  }
}

HWY_FLATTEN void winograd_outputs(const winograd::Batch& products, const float* bias, const Dims& out_size, float* out,
                                  const Epilogue& asked) {
  constexpr int patch = winograd::patch, tile = winograd::tile;
  const Dims size = out_size;
  const Epilogue epilogue = asked;
  const int64_t tiles_across = divide_up(size.width, tile), position_stride = products.position_stride;
  for (int64_t i = 0; i < products.tiles; ++i) {
    const int64_t top = (products.first_tile + i) / tiles_across * tile,
                  left = (products.first_tile + i) % tiles_across * tile;
    for (int64_t c = 0; c < size.channels; c += vector_width) {
      const float* in = products.data + i * products.tile_stride + c;
      V down[tile][patch];
      for (int x = 0; x < patch; ++x) {
        interpolate([&](int y) HWY_ATTR { return load(in + (x * patch + y) * position_stride); },
                    [&](int y, V v) HWY_ATTR { down[y][x] = v; });
      }
      for (int64_t y = 0; y < std::min<int64_t>(tile, size.height - top); ++y) {
        V sums[tile][1];
        interpolate([&](int x) HWY_ATTR { return down[y][x]; },
                    [&](int x, V v) HWY_ATTR { sums[x][0] = hn::Add(v, load(bias + c)); });
        const int64_t offset = ((top + y) * size.width + left) * size.channels + c;
        store_tile(sums, out + offset, size.channels, size.width - left, size.channels - c, epilogue, offset);
      }
    }
  }
}
