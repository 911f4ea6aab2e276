// This file holds convolutions in 8 and 16 bits. kernels.cpp compiles it once for each instruction set.

/// Zero is one of the levels, so that padding is exact. A NaN among the inputs gives a NaN for the scale.
HWY_FLATTEN ByteScale fit_bytes(const float* in, int64_t length) {
  constexpr int chains = 4;
  V low[chains], high[chains], total[chains];
  UNROLLED for (int k = 0; k < chains; ++k) low[k] = high[k] = total[k] = splat(0);
  const auto take = [&](int k, V v) HWY_ATTR {
    low[k] = hn::Min(low[k], v);
    high[k] = hn::Max(high[k], v);
    total[k] = hn::MulAdd(v, splat(0), total[k]);
  };
  int64_t i = 0;
  for (; i + chains * vector_width <= length; i += chains * vector_width) {
    UNROLLED for (int k = 0; k < chains; ++k) take(k, load(in + i + k * vector_width));
  }
  for (; i < length; i += vector_width) take(0, only_first(load(in + i), length - i));
  UNROLLED for (int k = 1; k < chains; ++k) {
    for (const V v : {low[k], high[k], total[k]}) take(0, v);
  }
  const float least = hn::GetLane(hn::MinOfLanes(d, low[0])), most = hn::GetLane(hn::MaxOfLanes(d, high[0]));
  const float scale = std::max((most - least) * (1.0F / 255), 1e-18F) + sum_of(total[0]);
  const int32_t zero = std::isfinite(scale) ? static_cast<int32_t>(0.5F - least / scale) : 0;
  return {scale, zero + std::numeric_limits<InputByte>::min()};
}

HWY_FLATTEN void encode_bytes(const float* in, int64_t length, ByteScale levels, uint8_t* out) {
  const hn::Rebind<InputByte, D> bytes;
  const V factor = splat(1 / levels.scale), rounder = splat(0x1.8p23F + static_cast<float>(levels.zero));
  const VI rounder_bits = hn::BitCast(DI(), splat(0x1.8p23F));
  for (int64_t i = 0; i < length; i += vector_width) {
    // Beside the rounder, a float's last bits are a rounded whole number.
    const VI whole = hn::Sub(hn::BitCast(DI(), hn::MulAdd(load(in + i), factor, rounder)), rounder_bits);
    hn::StoreU(hn::DemoteTo(bytes, whole), bytes, reinterpret_cast<InputByte*>(out + i));
  }
}

/// Computes one panel's columns for the pixels from `pixel` on, as many tiles as fit, and then the rest with shorter
/// tiles.
template <class Sums, int Rows, int Vectors>
HWY_NOINLINE HWY_FLATTEN void convolve_band_tiles(const BandConvolutionArgs& asked, int64_t pixel) {
  const BandConvolutionArgs job = asked;
  for (; pixel + Rows <= job.pixels; pixel += Rows) {
    const uint8_t* windows[Rows];
    UNROLLED for (int r = 0; r < Rows; ++r) windows[r] = job.in + job.window_starts[pixel + r];
    typename Sums::Sum running[Rows][Vectors];
    each_of(running, [&](auto& sum, int, int v) HWY_ATTR { sum = Sums::start(job, v); });
    const float* b = job.panel + BandPanel::first_group * panel_width;
    for (int64_t start = 0; start < job.window_height * job.line_bytes; start += job.line_bytes) {
      int64_t k = start;
      do {  // A loop that may not run would make GCC keep the sums in memory.
        V weights[Vectors][Sums::groups];
        each_of(weights, [&](V& weight, int v, int group)
                             HWY_ATTR { weight = load(b + group * panel_width + v * vector_width); });
        UNROLLED for (int r = 0; r < Rows; ++r) {
          Inputs inputs[Sums::groups];
          UNROLLED for (int64_t group = 0; group < Sums::groups; ++group) inputs[group] =
              load_inputs(windows[r] + k + 4 * group);
          UNROLLED for (int v = 0; v < Vectors; ++v) running[r][v] = Sums::add(running[r][v], inputs, weights[v]);
        }
        b += Sums::groups * panel_width;
        k += int64_t{4} * Sums::groups;
      } while (k < start + job.run_bytes);
    }
    V sums[Rows][Vectors];
    each_of(sums, [&](V& sum, int r, int v) HWY_ATTR { sum = Sums::finish(job, v, running[r][v]); });
    store_tile(sums, job.out + pixel * job.out_stride, job.out_stride, Rows, job.columns, job.epilogue,
               pixel * job.out_stride);
  }
  if constexpr (Rows > 1) {
    if (pixel < job.pixels) convolve_band_tiles<Sums, (Rows > 4 ? 4 : 1), Vectors>(job, pixel);
  }
}

HWY_INLINE V panel_row(const BandConvolutionArgs& job, BandPanel::Row row, int vector) {
  return load(job.panel + row * panel_width + vector * vector_width);
}

struct ByteSums {
  using Sum = VI;
  static HWY_INLINE VI start(const BandConvolutionArgs& job, int v) {
    return hn::Mul(hn::BitCast(DI(), panel_row(job, BandPanel::totals, v)), hn::Set(DI(), -job.levels.zero));
  }
  static HWY_INLINE V finish(const BandConvolutionArgs& job, int v, VI sum) {
    const V scale = hn::Mul(panel_row(job, BandPanel::scales, v), splat(job.levels.scale));
    return hn::MulAdd(hn::ConvertTo(d, sum), scale, panel_row(job, BandPanel::biases, v));
  }
};

/// Each of these adds the products of so many `groups` of four bytes at once, in tiles of so many `rows`.
struct ByteDotProducts : ByteSums {
  static constexpr int groups = 1, rows = many_registers ? 8 : 6;
  static HWY_INLINE VI add(VI sum, const Inputs* inputs, const V* weights) {
    return DotProducts::add(sum, inputs[0], weights[0]);
  }
};

#if X86_VECTORS

/// Without a dot product, four products at a time are summed in 16 bits, and then widened.
struct ByteNarrowSums : ByteSums {
  static constexpr int groups = 2, rows = many_registers ? 8 : 4;
  static HWY_INLINE VI add(VI sum, const V* inputs, const V* weights) {
    alignas(64) static constexpr auto ones = [] {  // They stay in memory, since no register is left.
      std::array<int16_t, 2 * vector_width> all{};
      all.fill(1);
      return all;
    }();
    decltype(VI::raw) first, second;
    asm volatile(
        "vpmaddubsw %4, %3, %1\n vpmaddubsw %6, %5, %2\n vpaddw %2, %1, %1\n vpmaddwd %7, %1, %1\n vpaddd %1, %0, %0"
        : "+v"(sum.raw), "=&v"(first), "=&v"(second)
        : "v"(inputs[0].raw), "v"(weights[0].raw), "v"(inputs[1].raw), "v"(weights[1].raw), "m"(ones));
    return sum;
  }
};

#endif

template <class Sums>
void convolve_band(const BandConvolutionArgs& job) {
  if (job.columns <= vector_width) return convolve_band_tiles<Sums, Sums::rows, 1>(job, 0);
  convolve_band_tiles<Sums, Sums::rows, reduced_panel_vectors>(job, 0);
}
