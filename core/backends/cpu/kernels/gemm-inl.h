// This file holds the matrix products (GEMM) in float32. kernels.cpp compiles it once for each instruction set.

constexpr bool many_registers = vector_width == 16 || HWY_ARCH_ARM_A64;

/// Arm multiplies by one element at no cost. A newer Clang would rather load it into all four, which takes a vector
/// unit.
HWY_INLINE V as_factor(float x) {
#if ARM_VECTORS
  asm("" : "+w"(x));
#endif
  return splat(x);
}

/// Multiplies rows from `row` on by one panel, as many tiles as fit, and then the rest with shorter tiles.
template <int Rows, int Vectors>
HWY_NOINLINE HWY_FLATTEN void gemm_panel(const GemmArgs& job, int64_t column, int64_t row) {
  constexpr int64_t width = Vectors * vector_width;
  const int64_t depth = job.matrix.depth, out_stride = job.out_stride, columns = job.end - column;
  const float* panel = job.matrix.data + column * (depth + 1);
  const Epilogue epilogue = job.epilogue;
  // Large weights come from far away. Fetch the next panel meanwhile, a piece before each tile.
  const int64_t panel_floats = (depth + 1) * width;
  const int64_t piece = column + width < job.matrix.columns && job.matrix.floats() > 1 << 13
                            ? round_up(panel_floats * Rows / job.rows, 16)
                            : 0;
  const float* ahead = panel + panel_floats;

  for (; row + Rows <= job.rows; row += Rows) {
    const float* b = panel;
    V sums[Rows][Vectors];
    UNROLLED for (int r = 0; r < Rows; ++r) {
      UNROLLED for (int v = 0; v < Vectors; ++v) sums[r][v] = load(b + v * vector_width);
    }
    const float* last_ahead = ahead + piece;
    const Run* run = job.a.data();
    do {  // A loop that may not run would make GCC keep the sums in memory.
      const int64_t a_stride = run->row_stride, length = run->length;
      const float* a = run->start + (job.first_row + row) * a_stride;
      const auto accumulate = [&](int64_t k) HWY_ATTR __attribute__((always_inline)) {
        b += width;
        V weights[Vectors];
        UNROLLED for (int v = 0; v < Vectors; ++v) weights[v] = load(b + v * vector_width);
        UNROLLED for (int r = 0; r < Rows; ++r) {
          const V x = as_factor(a[r * a_stride + k]);
          UNROLLED for (int v = 0; v < Vectors; ++v) sums[r][v] = hn::MulAdd(x, weights[v], sums[r][v]);
        }
      };
      int64_t k = 0;
      for (; ahead < last_ahead && k + 2 <= length; ahead += 16, k += 2) {
        __builtin_prefetch(ahead, 0, 2);
        // If GCC unrolls this, it may load the weights again for each product, which costs AVX2 an eighth of its speed.
        _Pragma("GCC unroll 1") for (int64_t i = k; i < k + 2; ++i) accumulate(i);
      }
#if ARM_VECTORS  // Two turns at once would spill some sums.
#pragma GCC unroll 1
#else
#pragma GCC unroll 2
#endif
      for (; k < length; ++k) accumulate(k);
    } while (++run != job.a.data() + job.a.size());
    const int64_t offset = row * out_stride + column - job.begin;
    store_tile(sums, job.out + offset, out_stride, Rows, columns, epilogue, offset);
  }
  if constexpr (Rows > 1) {
    if (row < job.rows) gemm_panel<(Rows > 4 ? 4 : Rows / 2), Vectors>(job, column, row);
  }
}

void gemm(const GemmArgs& job) {
  for (int64_t column = job.begin; column < job.end; column += job.matrix.panel) {
    switch (divide_up(std::min(job.matrix.panel, job.matrix.columns - column), vector_width)) {
      case 1: gemm_panel<8, 1>(job, column, 0); break;
      case 2: gemm_panel<(many_registers ? 8 : 6), 2>(job, column, 0); break;
      default: gemm_panel<(many_registers ? 8 : 4), 3>(job, column, 0);
    }
  }
}
