// This file holds the matrix products (GEMM) for AVX512-BF16. kernels.cpp compiles it for AVX-512 only.

void encode_bf16(const float* in, int64_t length, uint8_t* row, Scaling*) {
  const hn::Half<D> half;
  for (int64_t i = 0; i < length; i += vector_width) {
    // Bochs 3.0 gets vcvtne2ps2bf16 wrong, so the form that takes two vectors could not be tested.
    hn::Vec<decltype(half)> pairs;
    asm("vcvtneps2bf16 %1, %0" : "=v"(pairs.raw) : "v"(load(in + i).raw));
    hn::StoreU(pairs, half, reinterpret_cast<float*>(row + 2 * i));
  }
}

HWY_INLINE V add_pairs(V sum, V inputs, V weights) {
  asm volatile("vdpbf16ps %2, %1, %0" : "+v"(sum.raw) : "v"(inputs.raw), "v"(weights.raw));
  return sum;
}

template <int Rows>
HWY_NOINLINE HWY_FLATTEN void gemm_bf16_rows(const ReducedGemmArgs& job, int64_t row) {
  const int64_t depth = job.depth, stride = job.a_stride;
  Lookahead next_panel(job.panel + (1 + depth / 2) * panel_width, bf16_inputs / 2 * panel_width * Rows / job.rows);
  for (; row + Rows <= job.rows; row += Rows) {
    V sums[Rows][reduced_panel_vectors];
    each_of(sums, [&](V& sum, int, int v) HWY_ATTR { sum = load(job.panel + v * vector_width); });
    const float* b = job.panel + panel_width;
    for (const uint8_t *a = job.a + row * stride, *end = a + 2 * depth; a < end;) {
      next_panel.fetch();
      add_groups<bf16_inputs / 2>(sums, a, stride, b, add_pairs);
    }
    store_tile(sums, job.out + row * job.out_stride, job.out_stride, Rows, job.columns, job.epilogue,
               row * job.out_stride);
  }
  if constexpr (Rows > 1) {
    if (row < job.rows) gemm_bf16_rows<1>(job, row);
  }
}

void gemm_bf16(const ReducedGemmArgs& job) { gemm_bf16_rows<12>(job, 0); }

void encode_bf16_line(const float* in, int64_t length, ByteScale, uint8_t* out) {
  encode_bf16(in, length, out, nullptr);
}

struct Bf16Sums {
  using Sum = V;
  static constexpr int groups = 1, rows = 8;
  static HWY_INLINE V start(const BandConvolutionArgs& job, int v) { return panel_row(job, BandPanel::biases, v); }
  static HWY_INLINE V add(V sum, const V* inputs, const V* weights) { return add_pairs(sum, inputs[0], weights[0]); }
  static HWY_INLINE V finish(const BandConvolutionArgs&, int, V sum) { return sum; }
};
