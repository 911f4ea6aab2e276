// Expansion, depthwise convolution and projection in one pass, so that the wide tensors between them stay in cache.
#include <optional>
#include <utility>

#include "backends/cpu/convolution.h"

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
        by_rows_(size_.pixels() >= large_picture),
        in_(space.data(group.nodes().front()->inputs[0])),
        out_(space.data(group.output())) {
    if (group.expand != nullptr) {
      expand_.emplace(space, *group.expand);
      expand_finish_ = {.activation = std::get<Conv>(group.expand->op).activation, .half = space.half()};
    }
    if (group.project != nullptr) {
      project_.emplace(space, *group.project);
      project_finish_ = finish_of(space, group);
    }
    weights_ = space.allocate((window_.pixels() + 1) * size_.channels);
    std::copy_n(space.weights(group.depthwise->inputs[2]).floats(), size_.channels, weights_);
    std::copy_n(space.weights(group.depthwise->inputs[1]).floats(), window_.pixels() * size_.channels,
                weights_ + size_.channels);

    // A band of rows keeps only the window's rows of the expansion; a slice of channels keeps all its rows.
    slice_ = by_rows_ ? size_.channels : 2 * (expand_ ? expand_->matrix.panel : 3 * space.kernels.lanes);
    kept_rows_ = by_rows_ ? window_.height : wide_.height;
    int64_t used = 0;
    const auto next = [&](int64_t floats) { return std::exchange(used, used + round_up(floats, 16) + slack); };
    pointers_at_ = next(window_.height * 2);
    expanded_at_ = next(expand_ ? kept_rows_ * wide_.width * slice_ : 0);
    gathered_at_ = next(expand_ ? expand_->scratch_floats(by_rows_ ? wide_.width : wide_.pixels()) : 0);
    row_at_ = next(project_ ? size_.width * size_.channels : 0);
    space.reserve_scratch(used);
  }

  void operator()() const {
    if (by_rows_) {
      space_->split(size_.height, 1, size_.height,
                    [&](int64_t top, int64_t bottom, int thread) { compute(top, bottom, 0, size_.channels, thread); });
    } else {
      space_->split(size_.channels, slice_, slice_,
                    [&](int64_t begin, int64_t end, int thread) { compute(0, size_.height, begin, end, thread); });
    }
  }

 private:
  /// Output rows `top` to `bottom`, from channels `begin` to `end`.
  void compute(int64_t top, int64_t bottom, int64_t begin, int64_t end, int thread) const {
    const Kernels& kernels = space_->kernels;
    float* scratch = space_->scratch(thread);
    auto* rows = reinterpret_cast<const float**>(scratch + pointers_at_);
    const int64_t channels = end - begin;
    const auto expanded_row = [&](int64_t y) {
      return scratch + expanded_at_ + y % kept_rows_ * wide_.width * channels;
    };
    int64_t expanded = 0;  // rows before this one are done, or not needed

    for (int64_t y = top; y < bottom; ++y) {
      for (int64_t ky = 0; ky < window_.height; ++ky) {
        const int64_t source = y * op_.stride - op_.padding.top + ky;
        if (source < 0 || source >= wide_.height) {
          rows[ky] = nullptr;
          continue;
        }
        rows[ky] = expand_ ? expanded_row(source) : in_ + source * wide_.width * wide_.channels + begin;
        if (!expand_ || source < expanded) continue;
        expanded = by_rows_ ? source + 1 : wide_.height;
        const int64_t pixels = (expanded - source) * wide_.width;
        const float* a = expand_->rows(in_, source * wide_.width, pixels, scratch + gathered_at_);
        kernels.multiply({a, expand_->matrix.depth, pixels, expand_->matrix, begin, end, expanded_row(source), channels,
                          expand_finish_});
      }
      float* row = project_ ? scratch + row_at_ : out_ + y * size_.width * size_.channels + begin;
      kernels.depthwise({rows,
                         wide_.width,
                         expand_ ? channels : wide_.channels,
                         weights_ + begin,
                         size_.channels,
                         window_.height,
                         window_.width,
                         op_.stride,
                         op_.padding.left,
                         channels,
                         row,
                         size_.width,
                         size_.channels,
                         {.activation = op_.activation, .half = space_->half()}});
      if (!project_) continue;
      const int64_t columns = project_->matrix.columns, offset = y * size_.width * columns;
      kernels.multiply({row, size_.channels, size_.width, project_->matrix, 0, columns, out_ + offset, columns,
                        project_finish_.at(offset)});
    }
  }

  Workspace* space_;
  Conv op_;
  Dims wide_, size_, window_;  // the depthwise convolution's input, output and weights
  bool by_rows_;
  const float* in_;
  float* out_;
  std::optional<Convolution> expand_, project_;
  Finish expand_finish_, project_finish_;
  float* weights_;
  int64_t slice_, kept_rows_;
  int64_t pointers_at_, expanded_at_, gathered_at_, row_at_;  // in a thread's scratch
};

}  // namespace

Step separable_step(Workspace& space, const Group& group) { return Separable(space, group); }

}  // namespace posescope::cpu
