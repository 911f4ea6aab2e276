// This file holds the matrix products (GEMM) for Intel's AMX. kernels.cpp compiles it for AVX-512 only.

/// Tile registers 0 to 3 hold 32 × 32 sums, 4 and 5 inputs, and 6 and 7 weights.
class Tiles {
 public:
  static constexpr int64_t side = 32, row_bytes = 64;

  /// One product takes this many floats of a panel.
  static constexpr int64_t turn_floats = 16 * side;

  Tiles() { asm volatile("ldtilecfg %0" : : "m"(whole_tiles)); }
  ~Tiles() { asm volatile("tilerelease"); }
  Tiles(const Tiles&) = delete;
  Tiles& operator=(const Tiles&) = delete;

  static HWY_INLINE void clear() { asm volatile("tilezero %tmm0; tilezero %tmm1; tilezero %tmm2; tilezero %tmm3"); }

  /// Every row of the sums starts as these 32 values.
  static HWY_INLINE void start_from(const float* bias) {
    fill<0>(bias, 0);
    fill<1>(bias + vector_width, 0);
    fill<2>(bias, 0);
    fill<3>(bias + vector_width, 0);
  }

  template <Encoding encoding>
  static HWY_INLINE void add_products(const uint8_t* a, int64_t stride, const float* b) {
    fill<4>(a, stride);
    fill<6>(b, 2 * row_bytes);
    add_product<encoding, 0, 4, 6>();
    fill<7>(b + vector_width, 2 * row_bytes);
    add_product<encoding, 1, 4, 7>();
    fill<5>(a + 16 * stride, stride);
    add_product<encoding, 2, 5, 6>();
    add_product<encoding, 3, 5, 7>();
  }

  template <class T>
  static HWY_INLINE void save(T (&sums)[side][side]) {
    spill<0>(&sums[0][0]);
    spill<1>(&sums[0][vector_width]);
    spill<2>(&sums[16][0]);
    spill<3>(&sums[16][vector_width]);
  }

 private:
  template <int tile>
  static HWY_INLINE void fill(const void* from, int64_t stride) {
    asm volatile("tileloadd (%0,%1,1), %%tmm%c2" : : "r"(from), "r"(stride), "i"(tile) : "memory");
  }

  template <int tile>
  static HWY_INLINE void spill(void* to) {
    asm volatile("tilestored %%tmm%c2, (%0,%1,1)" : : "r"(to), "r"(2 * row_bytes), "i"(tile) : "memory");
  }

  template <Encoding encoding, int sums, int a, int b>
  static HWY_INLINE void add_product() {
    if constexpr (encoding == Encoding::bfloat16)
      asm volatile("tdpbf16ps %%tmm%c2, %%tmm%c1, %%tmm%c0" : : "i"(sums), "i"(a), "i"(b));
    else
      asm volatile("tdpbusd %%tmm%c2, %%tmm%c1, %%tmm%c0" : : "i"(sums), "i"(a), "i"(b));
  }
};

static_assert(Tiles::side == panel_width && Tiles::side <= spare_rows);

HWY_NOINLINE HWY_FLATTEN void epilogue_tiles(const ReducedGemmArgs& job, int64_t row, const float* sums) {
  constexpr int rows = 8;
  for (const int64_t end = std::min(row + Tiles::side, job.rows); row < end; row += rows, sums += rows * Tiles::side) {
    V part[rows][reduced_panel_vectors];
    each_of(part, [&](V& sum, int r, int v) HWY_ATTR { sum = load(sums + r * Tiles::side + v * vector_width); });
    store_tile(part, job.out + row * job.out_stride, job.out_stride, end - row, job.columns, job.epilogue,
               row * job.out_stride);
  }
}

void gemm_bf16_amx(const ReducedGemmArgs& job) {
  const Tiles tiles;
  const int64_t turns = job.depth / bf16_inputs;
  const float* b = job.panel + Tiles::side;
  Lookahead next_panel(b + turns * Tiles::turn_floats, Tiles::turn_floats / divide_up(job.rows, Tiles::side));
  HWY_ALIGN float sums[Tiles::side][Tiles::side];
  for (int64_t row = 0; row < job.rows; row += Tiles::side) {
    Tiles::start_from(job.panel);
    for (int64_t turn = 0; turn < turns; ++turn) {
      Tiles::add_products<Encoding::bfloat16>(job.a + row * job.a_stride + turn * Tiles::row_bytes, job.a_stride,
                                              b + turn * Tiles::turn_floats);
      next_panel.fetch();
    }
    Tiles::save(sums);
    epilogue_tiles(job, row, sums[0]);
  }
}

void gemm_int8_amx(const ReducedGemmArgs& job) {
  const Tiles tiles;
  constexpr int64_t block_floats = int8_block_rows * Tiles::side;
  const int64_t blocks = job.depth / block_inputs;
  const float* first_block = job.panel + Tiles::side;
  Lookahead next_panel(first_block + blocks * block_floats, block_floats / divide_up(job.rows, Tiles::side));
  HWY_ALIGN float sums[Tiles::side][Tiles::side];
  HWY_ALIGN int32_t whole[Tiles::side][Tiles::side];
  for (int64_t row = 0; row < job.rows; row += Tiles::side) {
    const uint8_t* a = job.a + row * job.a_stride;
    const int64_t rows = std::min(Tiles::side, job.rows - row);
    const auto start_block = [&](int64_t block) HWY_ATTR {
      Tiles::clear();
      for (int64_t turn = 0; turn < block_inputs / Tiles::row_bytes; ++turn) {
        Tiles::add_products<Encoding::int8>(
            a + block * block_inputs + turn * Tiles::row_bytes, job.a_stride,
            first_block + block * block_floats + first_group_row * Tiles::side + turn * Tiles::turn_floats);
      }
    };
    start_block(0);
    for (int64_t block = 0; block < blocks; ++block) {
      Tiles::save(whole);
      if (block + 1 < blocks) start_block(block + 1);  // The tiles work while the vectors scale.
      next_panel.fetch();
      const float* weights = first_block + block * block_floats;
      const ColumnScaling left(weights), right(weights + vector_width);
      const uint8_t* scalings = a + job.depth + block * sizeof(Scaling);
      for (int64_t r = 0, stride = job.a_stride; r < rows; ++r) {
        const Scaling scaling = *reinterpret_cast<const Scaling*>(scalings + r * stride);
        const float* before = block == 0 ? job.panel : sums[r];
        hn::Store(left.add(load(before), hn::Load(DI(), whole[r]), scaling), d, sums[r]);
        hn::Store(right.add(load(before + vector_width), hn::Load(DI(), whole[r] + vector_width), scaling), d,
                  sums[r] + vector_width);
      }
    }
    epilogue_tiles(job, row, sums[0]);
  }
}
