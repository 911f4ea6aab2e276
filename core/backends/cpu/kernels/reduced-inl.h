// The int8 and bfloat16 products share this file, which kernels.cpp compiles once for each instruction set. Their
// instructions are assembly: most lie beyond the compiler's target, and GCC would reorder the others until it ran out
// of registers.

constexpr int64_t panel_width = reduced_panel_vectors * vector_width;

/// Large weights come from far away. This fetches the next panel meanwhile, a piece at a time.
class Lookahead {
 public:
  Lookahead(const float* next, int64_t piece) : next_(next), piece_(round_up(piece, line)) {}

  HWY_INLINE void fetch() {
    for (const float* end = next_ + piece_; next_ < end; next_ += line) __builtin_prefetch(next_, 0, 2);
  }

 private:
  static constexpr int64_t line = 16;
  const float* next_;
  int64_t piece_;
};

/// `Inputs` are four bytes for a dot product, loaded so that they take no arithmetic unit: as a float, which x86 wants
/// in every element, and Arm only in the first.
using Inputs = std::conditional_t<ARM_VECTORS, float, V>;

HWY_INLINE Inputs load_inputs(const void* from) {
  float four = 0;
  std::memcpy(&four, from, sizeof four);
#if ARM_VECTORS
  return four;
#else
  return splat(four);
#endif
}

/// Does `sum = add(sum, inputs, weights)` over a tile, for the next groups of four bytes of its rows, and moves past
/// them.
template <int Groups, class Sum, int Rows>
HWY_INLINE void add_groups(Sum (&sums)[Rows][reduced_panel_vectors], const uint8_t*& a, int64_t stride, const float*& b,
                           Sum (&add)(Sum, Inputs, V)) {
  UNROLLED for (int group = 0; group < Groups; ++group, a += 4, b += panel_width) {
    const V left = load(b), right = load(b + vector_width);
    UNROLLED for (int r = 0; r < Rows; ++r) {
      const Inputs inputs = load_inputs(a + r * stride);
      sums[r][0] = add(sums[r][0], inputs, left);
      sums[r][1] = add(sums[r][1], inputs, right);
    }
  }
}
