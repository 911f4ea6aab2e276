// This file holds convolutions in 8 bits. kernels.cpp compiles it once for each instruction set.

// x86 multiplies signed weights by unsigned inputs, and Arm by signed ones.
using InputByte = std::conditional_t<HWY_ARCH_X86, uint8_t, int8_t>;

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
template <class Sums, int Rows>
HWY_NOINLINE HWY_FLATTEN void convolve_byte_tiles(const ByteConvolutionArgs& asked, int64_t pixel) {
  const ByteConvolutionArgs job = asked;
  const auto panel_row = [&](int64_t row, int v)
                             HWY_ATTR { return load(job.panel + row * panel_width + v * vector_width); };
  for (; pixel + Rows <= job.pixels; pixel += Rows) {
    const uint8_t* windows[Rows];
    UNROLLED for (int r = 0; r < Rows; ++r) windows[r] = job.in + job.window_starts[pixel + r];
    VI whole[Rows][reduced_panel_vectors];
    each_of(whole, [&](VI& sum, int, int v) HWY_ATTR {
      sum = hn::Mul(hn::BitCast(DI(), panel_row(BytePanel::totals, v)), hn::Set(DI(), -job.levels.zero));
    });
    const float* b = job.panel + BytePanel::first_group * panel_width;
    for (int64_t start = 0; start < job.window_height * job.line_bytes; start += job.line_bytes) {
      int64_t k = start;
      do {  // A loop that may not run would make GCC keep the sums in memory.
        V weights[reduced_panel_vectors][Sums::groups];
        each_of(weights, [&](V& weight, int v, int group)
                             HWY_ATTR { weight = load(b + group * panel_width + v * vector_width); });
        UNROLLED for (int r = 0; r < Rows; ++r) {
          V inputs[Sums::groups];
          UNROLLED for (int64_t group = 0; group < Sums::groups; ++group) inputs[group] =
              splat_bytes(windows[r] + k + 4 * group);
          whole[r][0] = Sums::add(whole[r][0], inputs, weights[0]);
          whole[r][1] = Sums::add(whole[r][1], inputs, weights[1]);
        }
        b += Sums::groups * panel_width;
        k += int64_t{4} * Sums::groups;
      } while (k < start + job.run_bytes);
    }
    V sums[Rows][reduced_panel_vectors];
    each_of(sums, [&](V& sum, int r, int v) HWY_ATTR {
      sum = hn::MulAdd(hn::ConvertTo(d, whole[r][v]), hn::Mul(panel_row(BytePanel::scales, v), splat(job.levels.scale)),
                       panel_row(BytePanel::biases, v));
    });
    store_tile(sums, job.out + pixel * job.out_stride, job.out_stride, Rows, job.columns, job.epilogue,
               pixel * job.out_stride);
  }
  if constexpr (Rows > 1) {
    if (pixel < job.pixels) convolve_byte_tiles<Sums, 1>(job, pixel);
  }
}

/// Each of these adds the products of so many `groups` of four bytes at once, in tiles of so many `rows`.
struct ByteDotProducts {
  static constexpr int groups = 1, rows = many_registers ? 8 : 6;
  static HWY_INLINE VI add(VI sum, const V* inputs, const V* weights) {
    return DotProducts::add(sum, inputs[0], weights[0]);
  }
};

#if X86_VECTORS

/// Without a dot product, four products at a time are summed in 16 bits, and then widened.
struct ByteNarrowSums {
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
void convolve_bytes(const ByteConvolutionArgs& job) {
  convolve_byte_tiles<Sums, Sums::rows>(job, 0);
}
