// This file holds the matrix products (GEMM) in int8. kernels.cpp compiles it once for each instruction set.

using DI = hn::RebindToSigned<D>;
using VI = hn::Vec<DI>;

/// Returns the scale and the centre that fit a block into bytes. Its offset is the mean, which also carries a NaN into
/// the result.
template <Encoding encoding>
HWY_INLINE Scaling fit_block(const float* in) {
  V low = load(in), high = low, total = splat(0);
  UNROLLED for (int64_t i = 0; i < block_inputs; i += 2 * vector_width) {
    const V one = load(in + i), other = load(in + i + vector_width);
    low = hn::Min(low, hn::Min(one, other));
    high = hn::Max(high, hn::Max(one, other));
    total = hn::Add(total, hn::Add(one, other));
  }
  const float least = hn::GetLane(hn::MinOfLanes(d, low)), most = hn::GetLane(hn::MaxOfLanes(d, high));
  const float mean = std::min(std::max(sum_of(total) / block_inputs, least), most);
  // One level is left spare, since the centre is rounded.
  float scale = std::max((most - least) * (1 / 253.9F), 1e-18F);
  if constexpr (encoding == Encoding::narrow_int8) {
    V squares[4] = {splat(0), splat(0), splat(0), splat(0)};
    UNROLLED for (int64_t i = 0; i < block_inputs / vector_width; ++i) {
      const V centred = hn::Sub(load(in + i * vector_width), splat(mean));
      squares[i % 4] = hn::MulAdd(centred, centred, squares[i % 4]);
    }
    const V longer =
        hn::Max(hn::SumOfLanes(d, hn::Add(squares[0], squares[1])), hn::SumOfLanes(d, hn::Add(squares[2], squares[3])));
    scale = std::max(scale, hn::GetLane(hn::Sqrt(longer)) * (1 / (longest_inputs - rounding_length)));
  }
  const auto minus_centre = static_cast<int16_t>(hn::GetLane(hn::ConvertTo(DI(), splat((least - mean) / scale - 1))));
  return {scale, mean, {minus_centre, minus_centre}};
}

template <Encoding encoding>
HWY_FLATTEN void encode_int8(const float* in, int64_t length, uint8_t* row, Scaling* first_scaling) {
  // x86 multiplies signed weights by unsigned inputs, and Arm by signed ones.
  constexpr uint32_t sign_bits = HWY_ARCH_X86 ? 0 : 0x80808080;
  const hn::RebindToUnsigned<D> words;
  const std::span scalings(first_scaling, length / block_inputs);
  for (size_t block = 0; block < scalings.size(); ++block)
    scalings[block] = fit_block<encoding>(in + block * block_inputs);
  for (Scaling& scaling : scalings) {
    const float centre = -scaling.minus_centre[0];
    const auto byte = [&, mean = splat(scaling.offset), factor = splat(1 / scaling.scale)](int64_t vector) HWY_ATTR {
      const V levels = hn::MulAdd(hn::Sub(load(in + vector * vector_width), mean), factor, splat(centre + 0x1p23F));
      return hn::BitCast(words, levels);  // Beside 2²³, a float's last bits are a rounded whole number.
    };
    UNROLLED for (int64_t done = 0; done < block_inputs;
                  done += 4 * vector_width, in += 4 * vector_width, row += 4 * vector_width) {
      const auto groups = hn::Or(hn::Or(hn::And(byte(0), hn::Set(words, 0xff)), hn::ShiftLeft<8>(byte(1))),
                                 hn::Or(hn::ShiftLeft<16>(byte(2)), hn::ShiftLeft<24>(byte(3))));
      hn::StoreU(hn::Xor(groups, hn::Set(words, sign_bits)), words, reinterpret_cast<uint32_t*>(row));
    }
    if constexpr (encoding == Encoding::int8) scaling.offset += ((sign_bits & 0xff) - centre) * scaling.scale;
  }
}

/// Turns a block's integer sums into real ones, for a vector of columns whose rows begin at `block`.
struct ColumnScaling {
  V scale, total;

  HWY_INLINE explicit ColumnScaling(const float* block)
      : scale(load(block + scale_row * panel_width)), total(load(block + total_row * panel_width)) {}

  HWY_INLINE V add(V sum, VI whole, const Scaling& row) const {
    return hn::MulAdd(hn::Mul(hn::ConvertTo(d, whole), scale), splat(row.scale),
                      hn::MulAdd(total, splat(row.offset), sum));
  }
};

/// `Sums` says how a block's products are summed: `start`, `add` for each group, and `widen`.
template <class Sums, int Rows>
HWY_NOINLINE HWY_FLATTEN void gemm_int8_rows(const ReducedGemmArgs& job, int64_t row) {
  constexpr int64_t block_floats = int8_block_rows * panel_width;
  const int64_t blocks = job.depth / block_inputs, stride = job.a_stride;
  Lookahead next_panel(job.panel + panel_width + blocks * block_floats, block_floats * Rows / job.rows);
  for (; row + Rows <= job.rows; row += Rows) {
    V sums[Rows][reduced_panel_vectors];
    each_of(sums, [&](V& sum, int, int v) HWY_ATTR { sum = load(job.panel + v * vector_width); });
    const float* b = job.panel + panel_width;
    const uint8_t* a = job.a + row * stride;
    const uint8_t* scalings = a + blocks * block_inputs;
    const auto scaling = [&](int r) -> const Scaling& {
      return *reinterpret_cast<const Scaling*>(scalings + r * stride);
    };
    for (int64_t block = 0; block < blocks; ++block, b += block_floats, scalings += sizeof(Scaling)) {
      next_panel.fetch();
      VI whole[Rows][reduced_panel_vectors];
      each_of(whole, [&](VI& sum, int r, int v) HWY_ATTR { sum = Sums::start(b + v * vector_width, scaling(r)); });
      const float* groups = b + first_group_row * panel_width;
      add_groups<block_inputs / 4>(whole, a, stride, groups, Sums::add);
      each_of(sums, [&](V& sum, int r, int v) HWY_ATTR {
        sum = ColumnScaling(b + v * vector_width).add(sum, Sums::widen(whole[r][v]), scaling(r));
        asm volatile("" : "+m"(sum));  // The registers are kept for the integer sums.
      });
    }
    store_tile(sums, job.out + row * job.out_stride, job.out_stride, Rows, job.columns, job.epilogue,
               row * job.out_stride);
  }
  if constexpr (Rows > 1) {
    if (row < job.rows) gemm_int8_rows<Sums, 1>(job, row);
  }
}

struct DotProducts {
  static HWY_INLINE VI start(const float*, const Scaling&) { return hn::Zero(DI()); }
  static HWY_INLINE VI widen(VI sum) { return sum; }
  static HWY_INLINE VI add(VI sum, Inputs inputs, V weights) {
#if ARM_VECTORS
    asm volatile(".arch armv8.2-a+dotprod\n sdot %0.4s, %2.16b, %1.4b[0]"
                 : "+w"(sum.raw)
                 : "w"(inputs), "w"(weights.raw));
#elif HWY_TARGET == HWY_AVX2
    asm volatile("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sum.raw) : "x"(inputs.raw), "x"(weights.raw));
#else
    asm volatile("vpdpbusd %2, %1, %0" : "+v"(sum.raw) : "v"(inputs.raw), "v"(weights.raw));
#endif
    return sum;
  }
};

#if X86_VECTORS

struct NarrowSums {
  static HWY_INLINE VI start(const float* block, const Scaling& row) {
    const hn::Repartition<int16_t, D> halves;
    return hn::BitCast(DI(), hn::Mul(hn::BitCast(halves, load(block + half_totals_row * panel_width)),
                                     hn::BitCast(halves, load_inputs(row.minus_centre))));
  }
  static HWY_INLINE VI widen(VI sum) {
    asm("vpmaddwd %1, %0, %0" : "+v"(sum.raw) : "v"(hn::Set(DI(), 0x10001).raw));
    return sum;
  }
  static HWY_INLINE VI add(VI sum, V inputs, V weights) {
    decltype(VI::raw) pairs;
    asm volatile("vpmaddubsw %3, %2, %1\n vpaddw %1, %0, %0"
                 : "+v"(sum.raw), "=v"(pairs)
                 : "v"(inputs.raw), "v"(weights.raw));
    return sum;
  }
};

#endif

template <class Sums>
void gemm_int8(const ReducedGemmArgs& job) {
  gemm_int8_rows<Sums, many_registers ? 12 : 6>(job, 0);
}
