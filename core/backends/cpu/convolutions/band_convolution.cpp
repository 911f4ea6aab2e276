// This file runs dense convolutions in bfloat16 or in 8 bits, a band of rows at a time. A quantized network has its own
// levels. In any other, each band is scaled by its own range, so it needs no calibration. The bands follow from the
// shapes alone, so the results don't depend on the count of threads.
#include <numeric>

#include "backends/cpu/convolutions/convolution.h"

namespace posescope::cpu {
namespace {

/// A sum in 16 bits takes the same two places of two neighbouring groups. With inputs up to 255, it fits if its weights
/// of one sign add up to at most 128. This returns the weight that must then become 127, with room for their rounding.
float largest_narrow_sum(std::span<const float> weights) {
  float most = 0;
  for (size_t groups = 0; groups < weights.size(); groups += 8) {
    for (const size_t k : {groups, groups + 2}) {
      float positive = 0, negative = 0;
      for (const float weight : {weights[k], weights[k + 1], weights[k + 4], weights[k + 5]})
        (weight > 0 ? positive : negative) += std::abs(weight);
      most = std::max({most, positive, negative});
    }
  }
  return most * 127 / 126;
}

/// Returns the levels of a convolution's input, if a quantizer has left it no more than fit in a byte.
std::optional<ByteScale> given_levels(const Uses& uses, const Node& conv) {
  const auto* op = uses.op_of<Quantize>(conv.inputs[0]);
  if (op == nullptr || !(op->least <= 0 && op->most >= 0 && op->most - op->least < 255.5F * op->step))
    return std::nullopt;
  const auto below_zero = static_cast<int32_t>(std::lround(-op->least / op->step));
  return ByteScale{op->step, std::numeric_limits<InputByte>::min() + below_zero};
}

/// Packs one output channel's weights at `out`, into a panel that is `width` columns wide. Weights that are whole
/// multiples of a `given_step` keep it, where they can.
void pack_byte_column(std::span<const float> weights, float given_step, bool narrow_sums, float* out, int64_t width) {
  float most = 1e-30F;
  for (const float weight : weights) most = std::max(most, std::abs(weight));
  if (narrow_sums) most = std::max(most, largest_narrow_sum(weights));
  int32_t total = 0;
  const float step = most < 127.5F * given_step ? given_step : most / 127;
  out[BandPanel::scales * width] = round_to_bytes(weights, step, [&](int64_t k, int8_t whole) {
    reinterpret_cast<int8_t*>(out + (BandPanel::first_group + k / 4) * width)[k % 4] = whole;
    total += whole;
  });
  out[BandPanel::totals * width] = std::bit_cast<float>(total);
}

class BandConvolution {
 public:
  BandConvolution(Workspace& space, const Group& group)
      : space_(&space),
        kernels_(space.kernels.bands.value()),
        windows_(windows_of(space.graph, *group.project)),
        size_(space.graph.shape(group.output())),
        in_(space.data(group.input())),
        joined_(picks_of_join(space, group.join)),
        out_(space.data(group.output())),
        epilogue_(epilogue_of(space, group)),
        given_levels_(given_levels(space.uses, *group.project)),
        panel_width_(reduced_panel_vectors * space.kernels.vector_width),
        panels_(divide_up(size_.channels, panel_width_)),
        // Neighbouring bands both encode the lines that their windows share, so a band has several rows.
        band_rows_(std::min(std::max(divide_up(96, size_.width), windows_.height), size_.height)),
        pixel_bytes_(windows_.in.channels * kernels_.input_bytes),
        line_bytes_((windows_.padding.left + windows_.in.width + windows_.padding.right) * pixel_bytes_) {
    for (int64_t pixel = 0; pixel < band_rows_ * size_.width; ++pixel) {
      window_starts_.push_back((pixel / size_.width * line_bytes_ + pixel % size_.width * pixel_bytes_) *
                               windows_.stride);
    }
    const int64_t band_bytes = lines_for(band_rows_) * line_bytes_;
    joined_at_ = round_up(band_bytes / 4, 16) + slack;
    space.reserve_scratch(joined_at_ + (joined_.empty() ? 0 : band_bytes / kernels_.input_bytes));
    const int64_t window_bytes = windows_.height * windows_.width * pixel_bytes_;
    panel_floats_ = (BandPanel::first_group + window_bytes / 4) * panel_width_;
    packed_ = space.packed(panels_ * panel_floats_, [&](float* memory) { pack(*group.project, memory); });
  }

  void operator()() const {
    // Where the bands can't be shared out evenly, the threads share each one's panels too.
    const int64_t bands = divide_up(size_.height, band_rows_), threads = space_->pool.threads();
    const int64_t shares = bands >= 4 * threads ? 1 : std::min(panels_, threads / std::gcd(bands, threads));
    space_->pool.for_each(bands * shares, [&](int64_t task, int thread) {
      const int64_t top = task / shares * band_rows_, share = task % shares;
      compute(top, std::min(band_rows_, size_.height - top), panels_ * share / shares, panels_ * (share + 1) / shares,
              space_->scratch(thread));
    });
  }

 private:
  int64_t lines_for(int64_t rows) const { return (rows - 1) * windows_.stride + windows_.height; }

  void pack(const Node& node, float* packed) const {
    const Tensor weights = space_->weights(node.inputs[1]), bias = space_->weights(node.inputs[2]);
    const int64_t depth = weights.size() / size_.channels;
    const float given_step = space_->graph.values[node.inputs[1]].step;
    space_->split(size_.channels, panel_width_, size_.channels, [&](int64_t begin, int64_t end, int) {
      for (int64_t n = begin; n < end; ++n) {
        const float* source = weights.floats() + n * depth;
        float* column = packed + n / panel_width_ * panel_floats_ + n % panel_width_;
        column[BandPanel::biases * panel_width_] = bias.floats()[n];
        if (kernels_.input_bytes == 2)
          pack_bf16(source, depth, column + BandPanel::first_group * panel_width_, panel_width_);
        else
          pack_byte_column(std::span(source, depth), given_step, kernels_.narrow_sums, column, panel_width_);
      }
    });
  }

  ByteScale levels_for(const float* in, int64_t length) const {
    if (kernels_.fit == nullptr) return {};
    return given_levels_ ? *given_levels_ : kernels_.fit(in, length);
  }

  /// Encodes the input's lines from `first` on, with their padding. A line outside the input is all padding.
  ByteScale encode(int64_t first, int64_t lines, uint8_t* bytes, float* joined) const {
    const int64_t length = windows_.in.width * windows_.in.channels, left = windows_.padding.left * pixel_bytes_;
    const int64_t begin = std::clamp<int64_t>(first, 0, windows_.in.height),
                  end = std::clamp(first + lines, begin, windows_.in.height);
    if (!joined_.empty())
      space_->kernels.pick_rows(joined_, begin * windows_.in.width, end * windows_.in.width, joined,
                                windows_.in.channels);
    const float* in = joined_.empty() ? in_ + begin * length : joined;
    const ByteScale levels = levels_for(in, (end - begin) * length);
    const auto zero = static_cast<uint8_t>(levels.zero);
    uint8_t* filled = bytes;  // The kernel spills past a line's end, so the padding that follows is written later.
    for (int64_t y = begin; y < end; ++y) {
      uint8_t* start = bytes + (y - first) * line_bytes_ + left;
      std::fill(filled, start, zero);
      kernels_.encode(in + (y - begin) * length, length, levels, start);
      filled = start + windows_.in.width * pixel_bytes_;
    }
    std::fill(filled, bytes + lines * line_bytes_, zero);
    return levels;
  }

  void compute(int64_t top, int64_t rows, int64_t first_panel, int64_t end_panel, float* scratch) const {
    auto* bytes = reinterpret_cast<uint8_t*>(scratch);
    const ByteScale levels =
        encode(top * windows_.stride - windows_.padding.top, lines_for(rows), bytes, scratch + joined_at_);
    for (int64_t panel = first_panel; panel < end_panel; ++panel) {
      const int64_t column = panel * panel_width_, offset = top * size_.width * size_.channels + column;
      kernels_.convolve({.in = bytes,
                         .levels = levels,
                         .window_starts = window_starts_.data(),
                         .pixels = rows * size_.width,
                         .window_height = windows_.height,
                         .run_bytes = windows_.width * pixel_bytes_,
                         .line_bytes = line_bytes_,
                         .panel = packed_ + panel * panel_floats_,
                         .columns = size_.channels - column,
                         .out = out_ + offset,
                         .out_stride = size_.channels,
                         .epilogue = epilogue_.at(offset)});
    }
  }

  Workspace* space_;
  BandKernels kernels_;
  Im2colShape windows_;
  Dims size_;
  const float* in_;
  std::vector<Pick> joined_;
  float* out_;
  Epilogue epilogue_;
  std::optional<ByteScale> given_levels_;
  int64_t panel_width_, panels_, band_rows_, pixel_bytes_, line_bytes_, panel_floats_ = 0, joined_at_ = 0;
  float* packed_ = nullptr;
  std::vector<int64_t> window_starts_;
};

/// A layer without an activation gives coordinates or scores, which need every digit. One with GELU is a transformer's,
/// whose outliers would spoil a whole band. ReLU6 comes with depthwise blocks, whose thin layers gain nothing.
bool bears_rounding(const Group& group) {
  const Activation after = group.add != nullptr ? std::get<Add>(group.add->op).activation : Activation::none;
  const Activation last = after != Activation::none ? after : std::get<Conv>(group.project->op).activation;
  return last == Activation::relu || last == Activation::silu;
}

}  // namespace

bool suits_bands(const Workspace& space, const Group& group) {
  if (!space.kernels.bands || group.project == nullptr || group.depthwise != nullptr || group.expand != nullptr)
    return false;
  const BandKernels& kernels = *space.kernels.bands;
  const bool in_bytes = kernels.input_bytes == 1;
  if (!bears_rounding(group) && !(in_bytes && given_levels(space.uses, *group.project))) return false;
  // Winograd's method saves more products than anything but a dot product of bytes.
  if ((!in_bytes || kernels.narrow_sums) && suits_winograd(space, group)) return false;
  const Shape& w = space.graph.shape(group.project->inputs[1]);
  constexpr int64_t most_depth = INT32_MAX / (255 * 127) / 2;  // So many products, and their zero point, fit in a sum.
  return has_many_channels(space.graph, *group.project) &&
         w[3] * kernels.input_bytes % (kernels.narrow_sums ? 8 : 4) == 0 && count(w) / w[0] <= most_depth &&
         Dims(space.graph.shape(group.output())).pixels() >= 16;
}

Step band_convolution_step(Workspace& space, const Group& group) { return BandConvolution(space, group); }

}  // namespace posescope::cpu
