// Matrix products in int8. Compiled once per instruction set by kernels.cpp.

using DI = hn::RebindToSigned<D>;
using VI = hn::Vec<DI>;

void quantize(const float* in, QuantizedBlock* out, int64_t blocks) {
  for (; blocks > 0; --blocks, in += int8_block, ++out) {
    V low = load(in), high = low, poison = splat(0);
    for (int64_t i = 0; i < int8_block; i += lanes) {
      low = hn::Min(low, load(in + i));
      high = hn::Max(high, load(in + i));
      poison = hn::MulAdd(load(in + i), splat(0), poison);  // carries a NaN into the result
    }
    low = hn::MinOfLanes(d, low);
    const float range = hn::GetLane(hn::MaxOfLanes(d, high)) - hn::GetLane(low);
    out->least = hn::GetLane(low) + sum_of(poison);
    out->scale = range / 255;
    const V factor = splat(range > 1e-30F ? 255 / range : 0);
    const hn::Rebind<uint8_t, D> bytes;
    for (int64_t i = 0; i < int8_block; i += lanes) {
      hn::StoreU(hn::DemoteTo(bytes, hn::NearestInt(hn::Mul(hn::Sub(load(in + i), low), factor))), bytes,
                 out->bytes + i);
    }
  }
}

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2

/// Adds the products of four unsigned and four signed bytes to each lane. Packing keeps each pair's sum in 16 bits.
HWY_INLINE VI add_dot4(VI sum, VI a, VI weights) {
#if HWY_TARGET == HWY_AVX2
  return hn::Add(sum, VI{_mm256_madd_epi16(_mm256_maddubs_epi16(a.raw, weights.raw), _mm256_set1_epi16(1))});
#else
  return hn::Add(sum, VI{_mm512_madd_epi16(_mm512_maddubs_epi16(a.raw, weights.raw), _mm512_set1_epi16(1))});
#endif
}

template <int Rows>
HWY_NOINLINE void multiply_int8_rows(const Int8Product& job, int64_t row) {
  constexpr int Vectors = int8_panel_vectors;
  constexpr int64_t width = Vectors * lanes, block_floats = (2 + int8_block / 4) * width;
  const DI di;
  const int64_t blocks = job.blocks, piece = round_up(block_floats * Rows / job.rows, 16);
  const float* ahead = job.panel + width + blocks * block_floats;
  for (; row + Rows <= job.rows; row += Rows) {
    V sums[Rows][Vectors];
    UNROLLED for (int r = 0; r < Rows; ++r) {
      UNROLLED for (int v = 0; v < Vectors; ++v) sums[r][v] = load(job.panel + v * lanes);
    }
    const float* b = job.panel + width;
    for (int64_t block = 0; block < blocks; ++block, b += block_floats) {
      for (const float* last = ahead + piece; ahead < last; ahead += 16) __builtin_prefetch(ahead, 0, 2);
      const QuantizedBlock* a = job.a + row * blocks + block;
      VI whole[Rows][Vectors];
      UNROLLED for (int r = 0; r < Rows; ++r) { UNROLLED for (int v = 0; v < Vectors; ++v) whole[r][v] = hn::Zero(di); }
      _Pragma("GCC unroll 1") for (int64_t group = 0; group < int8_block / 4; ++group) {
        UNROLLED for (int r = 0; r < Rows; ++r) {
          int32_t four = 0;
          std::memcpy(&four, a[r * blocks].bytes + 4 * group, 4);
          UNROLLED for (int v = 0; v < Vectors; ++v) {
            whole[r][v] =
                add_dot4(whole[r][v], hn::Set(di, four), hn::BitCast(di, load(b + (2 + group) * width + v * lanes)));
          }
        }
      }
      UNROLLED for (int r = 0; r < Rows; ++r) {
        UNROLLED for (int v = 0; v < Vectors; ++v) {
          const V product = hn::Mul(hn::ConvertTo(d, whole[r][v]), load(b + v * lanes));
          sums[r][v] = hn::MulAdd(product, splat(a[r * blocks].scale),
                                  hn::MulAdd(load(b + width + v * lanes), splat(a[r * blocks].least), sums[r][v]));
        }
      }
    }
    store_tile(sums, job.out + row * job.out_stride, job.out_stride, Rows, job.columns, job.finish,
               row * job.out_stride);
  }
  if constexpr (Rows > 1) {
    if (row < job.rows) multiply_int8_rows<1>(job, row);
  }
}

void multiply_int8(const Int8Product& job) { multiply_int8_rows<4>(job, 0); }

#else

constexpr void (*multiply_int8)(const Int8Product&) = nullptr;

#endif
