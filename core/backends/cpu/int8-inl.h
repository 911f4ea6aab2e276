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

using DS = hn::Repartition<int16_t, D>;
using VS = hn::Vec<DS>;

/// Multiplies unsigned by signed bytes, and adds neighbouring products. `widen` adds neighbours again.
#if HWY_TARGET == HWY_AVX2
HWY_INLINE VS multiply_pairs(VI a, V weights) {
  return VS{_mm256_maddubs_epi16(a.raw, _mm256_castps_si256(weights.raw))};
}
HWY_INLINE VI widen(VS sums) { return VI{_mm256_madd_epi16(sums.raw, _mm256_set1_epi16(1))}; }
#else
HWY_INLINE VS multiply_pairs(VI a, V weights) {
  return VS{_mm512_maddubs_epi16(a.raw, _mm512_castps_si512(weights.raw))};
}
HWY_INLINE VI widen(VS sums) { return VI{_mm512_madd_epi16(sums.raw, _mm512_set1_epi16(1))}; }
#endif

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
      _Pragma("GCC unroll 1") for (int64_t first = 0; first < int8_block / 4; first += int8_narrow_groups) {
        VS narrow[Rows][Vectors];
        UNROLLED for (int group = 0; group < int8_narrow_groups; ++group) {
          V weights[Vectors];
          UNROLLED for (int v = 0; v < Vectors; ++v) weights[v] = load(b + (2 + first + group) * width + v * lanes);
          UNROLLED for (int r = 0; r < Rows; ++r) {
            int32_t four = 0;
            std::memcpy(&four, a[r * blocks].bytes + 4 * (first + group), 4);
            UNROLLED for (int v = 0; v < Vectors; ++v) {
              const VS pairs = multiply_pairs(hn::Set(di, four), weights[v]);
              auto sum = (group == 0 ? pairs : hn::Add(narrow[r][v], pairs)).raw;
              asm volatile("" : "+v"(sum));  // or GCC does all the products first, and runs out of registers
              narrow[r][v] = VS{sum};
            }
          }
        }
        UNROLLED for (int r = 0; r < Rows; ++r) {
          UNROLLED for (int v = 0; v < Vectors; ++v) {
            whole[r][v] = hn::Add(whole[r][v], widen(narrow[r][v]));
            asm volatile("" : "+m"(whole[r][v].raw));  // the registers are for the narrow sums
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
