// The expansion, the depthwise convolution and the projection run in one pass, so that the wide tensors between them
// stay in cache.
#include <optional>
#include <utility>

#include "backends/cpu/convolutions/convolution.h"

namespace posescope::cpu {
namespace {

class Separable {
 public:
  Separable(Workspace& space, const Group& group)
      : space_(&space),
        op_(std::get<Conv>(group.depthwise->op)),
        wide_(space.graph.shape(group.depthwise->inputs[0])),
        size_(space.graph.shape(group.depthwise->output)),
        window_(space.graph.shape(group.depthwise->inputs[1])),
        by_rows_(splits_by_rows(size_)),
        lanes_(space.kernels.vector_width),
        padded_(round_up(size_.channels, lanes_)),
        in_(space.data(group.input())),
        out_(space.data(group.output())) {
    if (group.expand != nullptr) {
      expand_.emplace(space, *group.expand);
      expand_epilogue_ = {.activation = std::get<Conv>(group.expand->op).activation, .half = space.half()};
    }
    if (group.project != nullptr) {
      project_.emplace(space, *group.project);
      project_epilogue_ = epilogue_of(space, group);
    }
    weights_ = space.packed((window_.pixels() + 1) * padded_, [&](float* memory) {
      const Tensor weights = space.weights(group.depthwise->inputs[1]);
      std::copy_n(space.weights(group.depthwise->inputs[2]).floats(), size_.channels, memory);
      for (int64_t tap = 0; tap < window_.pixels(); ++tap)
        std::copy_n(weights.floats() + tap * size_.channels, size_.channels, memory + (tap + 1) * padded_);
    });

    // Short rows go several at a time, so that the products have enough pixels to pay for reading their weights.
    rows_at_once_ = by_rows_ ? std::min(divide_up(48, size_.width), size_.height) : size_.height;
    kept_rows_ = std::min((rows_at_once_ - 1) * op_.stride + window_.height, wide_.height);
    panel_ = expand_ ? expand_->matrix.panel : 3 * lanes_;
    int64_t used = 0;
    const auto next = [&](int64_t floats) { return std::exchange(used, used + round_up(floats, 16) + slack); };
    pointers_at_ = next(window_.height * 2);
    const int64_t channels_at_once = by_rows_ ? padded_ : 2 * panel_;
    expanded_at_ = next(expand_ ? kept_rows_ * wide_.width * channels_at_once : 0);
    gathered_at_ = next(expand_ ? expand_->scratch_floats() : 0);
    filtered_at_ = next(project_ ? rows_at_once_ * size_.width * padded_ : 0);
    space.reserve_scratch(used);
  }

  void operator()() const {
    if (by_rows_) {
      space_->split(size_.height, 1, size_.height,
                    [&](int64_t top, int64_t bottom, int thread) { compute(top, bottom, 0, size_.channels, thread); });
    } else {
      space_->split(size_.channels, panel_, 2 * panel_,
                    [&](int64_t begin, int64_t end, int thread) { compute(0, size_.height, begin, end, thread); });
    }
  }

 private:
  int64_t first_source(int64_t y) const { return y * op_.stride - op_.padding.top; }

  /// Computes output rows `top` to `bottom`, from channels `begin` to `end`. In the scratch, pixels are whole vectors.
  void compute(int64_t top, int64_t bottom, int64_t begin, int64_t end, int thread) const {
    float* scratch = space_->scratch(thread);
    auto* rows = reinterpret_cast<const float**>(scratch + pointers_at_);
    const int64_t padded = round_up(end - begin, lanes_);
    const auto expanded_row = [&](int64_t y) { return scratch + expanded_at_ + y % kept_rows_ * wide_.width * padded; };
    DepthwiseRow job{.rows = rows,
                     .in_width = wide_.width,
                     .in_stride = expand_ ? padded : wide_.channels,
                     .weights = weights_ + begin,
                     .weights_stride = padded_,
                     .window_height = window_.height,
                     .window_width = window_.width,
                     .stride = op_.stride,
                     .pad_left = op_.padding.left,
                     .channels = project_ ? padded : end - begin,
                     .out_width = size_.width,
                     .out_stride = project_ ? padded : size_.channels,
                     .epilogue = {.activation = op_.activation, .half = space_->half()}};

    for (int64_t first = top, expanded = 0; first < bottom; first += rows_at_once_) {
      const int64_t last = std::min(first + rows_at_once_, bottom) - 1;
      const int64_t needed = std::min(first_source(last) + window_.height, wide_.height);
      for (expanded = std::max(expanded, first_source(first)); expand_ && expanded < needed;) {
        const int64_t count = std::min(needed - expanded, kept_rows_ - expanded % kept_rows_);
        expand_->compute({expanded * wide_.width, count * wide_.width, begin, begin + padded}, expanded_row(expanded),
                         padded, expand_epilogue_, scratch + gathered_at_);
        expanded += count;
      }
      for (int64_t y = first; y <= last; ++y) {
        for (int64_t ky = 0, source = first_source(y); ky < window_.height; ++ky, ++source) {
          if (source < 0 || source >= wide_.height)
            rows[ky] = nullptr;
          else if (expand_)
            rows[ky] = expanded_row(source);
          else
            rows[ky] = in_ + source * wide_.width * wide_.channels + begin;
        }
        job.out = project_ ? scratch + filtered_at_ + (y - first) * size_.width * padded
                           : out_ + y * size_.width * size_.channels + begin;
        space_->kernels.depthwise(job);
      }
      if (!project_) continue;
      const int64_t columns = project_->matrix.columns, offset = first * size_.width * columns;
      space_->kernels.gemm({one_run(scratch + filtered_at_, padded, size_.channels), 0,
                            (last + 1 - first) * size_.width, project_->matrix, 0, columns, out_ + offset, columns,
                            project_epilogue_.at(offset)});
    }
  }

  Workspace* space_;
  Conv op_;
  Dims wide_, size_, window_;  // These are the depthwise convolution's input, output and weights.
  bool by_rows_;
  int64_t lanes_, padded_;
  const float* in_;
  float* out_;
  std::optional<Convolution> expand_, project_;
  Epilogue expand_epilogue_, project_epilogue_;
  float* weights_;
  int64_t rows_at_once_, kept_rows_, panel_;
  int64_t pointers_at_, expanded_at_, gathered_at_, filtered_at_;  // These are offsets in a thread's scratch.
};

}  // namespace

Step separable_step(Workspace& space, const Group& group) { return Separable(space, group); }

}  // namespace posescope::cpu
