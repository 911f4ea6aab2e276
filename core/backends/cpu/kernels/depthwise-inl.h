// This file holds the depthwise convolution. kernels.cpp compiles it once for each instruction set.

/// Computes `Tile` output pixels from `x` on. Each input is loaded once per window row, for all the sums that use it.
template <int Window, int Stride, int Tile, bool AtEdge>
HWY_NOINLINE HWY_FLATTEN void depthwise_tile(const DepthwiseRow& job, int64_t x) {
  const int64_t first = x * Stride - job.pad_left, in_width = job.in_width, in_stride = job.in_stride;
  const int64_t channels = job.channels, weights_stride = job.weights_stride, window_height = job.window_height;
  const Epilogue epilogue{.activation = job.epilogue.activation, .half = job.epilogue.half};
  for (int64_t c = 0; c < channels; c += vector_width) {
    V sums[Tile][1];
    UNROLLED for (int t = 0; t < Tile; ++t) sums[t][0] = load(job.weights + c);
    for (int64_t ky = 0; ky < window_height; ++ky) {
      if (job.rows[ky] == nullptr) continue;
      V weights[Window];
      UNROLLED for (int kx = 0; kx < Window; ++kx) weights[kx] =
          load(job.weights + (1 + ky * Window + kx) * weights_stride + c);
      const float* in = job.rows[ky] + first * in_stride + c;
      UNROLLED for (int j = 0; j < (Tile - 1) * Stride + Window; ++j, in += in_stride) {
        if (AtEdge && static_cast<uint64_t>(first + j) >= static_cast<uint64_t>(in_width)) continue;
        const V value = load(in);
        UNROLLED for (int t = 0; t < Tile; ++t) {
          if (const int kx = j - t * Stride; kx >= 0 && kx < Window)
            sums[t][0] = hn::MulAdd(value, weights[kx], sums[t][0]);
        }
      }
    }
    store_tile(sums, job.out + x * job.out_stride + c, job.out_stride, job.out_width - x, channels - c, epilogue, 0);
  }
}

template <int Window, int Stride, int Tile>
void depthwise_tiles(const DepthwiseRow& job) {
  if constexpr (Tile > 2 && Tile % 2 == 0) {
    if (job.out_width <= Tile / 2) return depthwise_tiles<Window, Stride, Tile / 2>(job);
  }
  for (int64_t x = 0; x < job.out_width; x += Tile) {
    const int64_t first = x * Stride - job.pad_left;
    if (first >= 0 && first + int64_t{Tile - 1} * Stride + Window <= job.in_width)
      depthwise_tile<Window, Stride, Tile, false>(job, x);
    else
      depthwise_tile<Window, Stride, Tile, true>(job, x);
  }
}

void depthwise_any_window(const DepthwiseRow& job) {
  for (int64_t x = 0; x < job.out_width; ++x) {
    for (int64_t c = 0; c < job.channels; c += vector_width) {
      V sum[1][1] = {{load(job.weights + c)}};
      for (int64_t tap = 0; tap < job.window_height * job.window_width; ++tap) {
        const float* row = job.rows[tap / job.window_width];
        const int64_t column = x * job.stride - job.pad_left + tap % job.window_width;
        if (row == nullptr || column < 0 || column >= job.in_width) continue;
        sum[0][0] = hn::MulAdd(load(row + column * job.in_stride + c),
                               load(job.weights + (1 + tap) * job.weights_stride + c), sum[0][0]);
      }
      store_tile(sum, job.out + x * job.out_stride + c, 0, 1, job.channels - c, job.epilogue, 0);
    }
  }
}

void depthwise(const DepthwiseRow& job) {
  // Rows such as 7, 13 and 26 pixels take as many tiles of 7 as of 8.
  if (job.out_width > 4 && divide_up(job.out_width, 7) == divide_up(job.out_width, 8) && job.stride == 1) {
    if (job.window_width == 3) return depthwise_tiles<3, 1, 7>(job);
    if (job.window_width == 5) return depthwise_tiles<5, 1, 7>(job);
  }
  if (job.window_width == 3 && job.stride == 1) return depthwise_tiles<3, 1, 8>(job);
  if (job.window_width == 3 && job.stride == 2) return depthwise_tiles<3, 2, 8>(job);
  if (job.window_width == 5 && job.stride == 1) return depthwise_tiles<5, 1, 8>(job);
  if (job.window_width == 5 && job.stride == 2) return depthwise_tiles<5, 2, 8>(job);
  depthwise_any_window(job);
}
