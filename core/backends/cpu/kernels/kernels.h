#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include "backends/cpu/kernels/reduced.h"
#include "backends/cpu/kernels/winograd.h"
#include "graph/ops.h"

// These are the arguments of the vector kernels. A kernel may read, but never write, up to `slack` floats past any
// buffer's end.
namespace posescope::cpu {

constexpr int64_t slack = 64;

enum class Precision { float32, bfloat16, int8, float16 };

constexpr int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }
constexpr int64_t round_up(int64_t a, int64_t b) { return divide_up(a, b) * b; }

/// A quantized network rounds each layer's result. Where a SiLU follows, it also rounds the sigmoid and the product.
struct Rounding {
  Quantize result{}, sigmoid{}, silu{};

  bool has_silu() const { return silu.step > 0; }
};

/// The epilogue is what happens to a sum on its way to memory: `after(activation(sum) + residual)`, or
/// `rounding(activation(sum))`.
struct Epilogue {
  Activation activation = Activation::none;
  const float* residual = nullptr;  // The residual is laid out like the output.
  Activation after = Activation::none;
  bool half = false;  // This rounds each operator's result to float16.
  const Rounding* rounding = nullptr;

  Epilogue at(int64_t offset) const {
    return {activation, residual != nullptr ? residual + offset : nullptr, after, half, rounding};
  }
};

/// `PackedMatrix` is a [depth × columns] matrix in panels of columns. A panel holds its bias and then its rows, padded
/// to whole vectors.
struct PackedMatrix {
  float* data = nullptr;
  int64_t depth = 0, columns = 0, vector_width = 0, panel = 0;

  PackedMatrix() = default;
  PackedMatrix(int64_t depth, int64_t columns, int64_t vector_width)
      : depth(depth), columns(columns), vector_width(vector_width) {
    const int64_t vectors = divide_up(columns, vector_width);
    panel = vector_width * (vectors % 6 == 4 && vectors < 16 ? 2 : 3);  // A last panel of one vector is slow.
  }

  int64_t floats() const { return (depth + 1) * round_up(columns, vector_width); }
  int64_t panels() const { return divide_up(columns, panel); }

  /// Fills one panel. Element (k, n) is `source[k * row_stride + n * column_stride]`; `bias` may be null.
  void pack(int64_t index, const float* source, int64_t row_stride, int64_t column_stride, const float* bias) const {
    const int64_t first = index * panel, used = std::min(panel, columns - first), width = round_up(used, vector_width);
    float* out = data + first * (depth + 1);
    for (int64_t n = 0; n < width; ++n) out[n] = bias != nullptr && n < used ? bias[first + n] : 0;
    for (int64_t k = 0; k < depth; ++k) {
      out += width;
      for (int64_t n = 0; n < used; ++n) out[n] = source[k * row_stride + (first + n) * column_stride];
      std::fill(out + used, out + width, 0);
    }
  }
};

/// A run is neighbouring columns of a matrix that lie side by side in memory.
struct Run {
  const float* start;
  int64_t row_stride, length;
};

/// Returns the runs of a matrix that is in one piece.
inline std::array<Run, 1> one_run(const float* start, int64_t row_stride, int64_t length) {
  return {{{start, row_stride, length}}};
}

/// A GEMM computes out = epilogue(a × matrix + bias), for the columns from `begin`, which is a panel's first, to `end`.
/// `out` points at column `begin` of the first row.
struct GemmArgs {
  std::span<const Run> a;
  int64_t first_row, rows;
  const PackedMatrix& matrix;
  int64_t begin, end;
  float* out;
  int64_t out_stride;
  Epilogue epilogue;
};

/// `DepthwiseRow` is one output row of a depthwise convolution.
struct DepthwiseRow {
  const float* const* rows;  // There is one for each row of the window, which is null where that is padding.
  int64_t in_width, in_stride;
  const float* weights;  // These are window_height × window_width + 1 rows, with the bias first.
  int64_t weights_stride, window_height, window_width, stride, pad_left, channels;
  float* out;
  int64_t out_width, out_stride;
  Epilogue epilogue;  // It has no residual.
};

/// Tells im2col where to find each output pixel's inputs.
struct Im2colShape {
  Dims in;
  int64_t height, width, stride;
  Padding padding;
  int64_t out_width;
};

/// A pick gives the next floats of a gathered row: a run of the first source, or a mixture of one vector from each of
/// the two.
struct Pick {
  struct Source {
    const float* start = nullptr;  // This points into the first row.
    int64_t row_floats = 0;
  };
  std::array<Source, 2> sources;
  int64_t length = 0;
  std::array<int32_t, 16> places{};  // These count through the two vectors, end to end.
};

/// These arguments are like `GemmArgs`, for one panel, in the layouts of reduced.h.
struct ReducedGemmArgs {
  const uint8_t* a;
  int64_t a_stride, rows, depth;
  const float* panel;
  int64_t columns;  // These count from this panel's first column to the end of the job.
  float* out;
  int64_t out_stride;
  Epilogue epilogue;
};

struct ReducedKernels {
  Encoding encoding;
  void (*encode)(const float* in, int64_t length, uint8_t* row, Scaling* scalings);
  void (*gemm)(const ReducedGemmArgs&);
  bool gains = true;  // The kernels are faster than float32 on this processor.
};

/// These are the arguments for one panel of a convolution in 8 or 16 bits, over a band of padded lines.
struct BandConvolutionArgs {
  const uint8_t* in;
  ByteScale levels;
  const int64_t* window_starts;  // Each output pixel's window begins so many bytes into the band.
  int64_t pixels;
  int64_t window_height, run_bytes, line_bytes;  // A window takes one run from each of its lines.
  const float* panel;
  int64_t columns;  // These count from this panel's first column to the layer's last.
  float* out;
  int64_t out_stride;
  Epilogue epilogue;
};

struct BandKernels {
  int64_t input_bytes;
  ByteScale (*fit)(const float* in, int64_t length);  // Bfloat16 needs no scale, and has none of this.
  void (*encode)(const float* in, int64_t length, ByteScale, uint8_t* out);  // It writes whole vectors.
  void (*convolve)(const BandConvolutionArgs&);
  bool narrow_sums = false;  // Without a dot product, four products at a time are summed in 16 bits.
};

/// Holds the kernels for one instruction set.
struct Kernels {
  std::string name;
  int64_t vector_width;
  void (*gemm)(const GemmArgs&);
  void (*depthwise)(const DepthwiseRow&);
  void (*epilogue)(const float* in, float* out, int64_t length, const Epilogue&);
  void (*im2col)(const Im2colShape&, const float* in, int64_t first, int64_t pixels, float* rows);
  void (*winograd_inputs)(const Im2colShape&, const float* in, const winograd::Batch&);
  void (*winograd_outputs)(const winograd::Batch&, const float* bias, const Dims& size, float* out, const Epilogue&);
  void (*pick_rows)(std::span<const Pick>, int64_t top, int64_t bottom, float* rows, int64_t width);
  void (*stretch)(const float* in, std::span<const ResizeTap>, int64_t channels, float* out);
  void (*interleave_three)(const float* in, int64_t plane, int64_t pixels, float* out);
  void (*prelu)(const float* in, const float* slopes, float* out, int64_t length);
  void (*quantize)(const float* in, float* out, int64_t length, const Quantize& op);
  void (*layer_norm)(const float* in, const float* scale, const float* shift, float epsilon, float* out,
                     int64_t length);
  void (*softmax)(float* row, float scale, int64_t length);

  // These are other ways to do wide linear layers and attention.
  std::optional<ReducedKernels> reduced{}, attention{};  // The attention is in bfloat16.
  std::optional<BandKernels> bands{};                    // These are for dense convolutions.
  void (*blas)(const float* a, const float* weights, float* out, int rows, int columns, int depth) = nullptr;
};

/// Returns the kernel sets for a precision that this processor can execute, best first.
std::vector<Kernels> executable_kernels(Precision precision);

}  // namespace posescope::cpu
