// These steps read their inputs in another order than they write.
#include <bit>
#include <cstring>
#include <numeric>

#include "backends/cpu/convolutions/convolution.h"

namespace posescope::cpu {
namespace {

/// Fewer floats than this are not worth handing to another thread.
constexpr int64_t least_floats = 4096;

/// Goes through a dense result and two strided operands of its shape, in runs that are as long as they can be.
class Walk {
 public:
  /// An axis has a length, and a stride or an offset in each of the three tensors.
  struct Axis {
    int64_t length, out, a, b;
  };

  Walk(const Tensor& a, const Tensor& b) {
    const Shape dense = dense_strides(a.shape);
    for (size_t i = a.shape.size(); i-- > 0;) {
      const Axis axis{a.shape[i], dense[i], a.strides[i], b.strides[i]};
      if (axis.length == 1) continue;
      Axis* last = outer_.empty() ? nullptr : &outer_.back();
      if (last != nullptr && axis.a == last->a * last->length && axis.b == last->b * last->length)
        last->length *= axis.length;
      else
        outer_.push_back(axis);
    }
    if (outer_.empty()) return;
    const auto chosen = outer_.begin() + (outer_.size() > 1 && outer_[0].length < 8 ? 1 : 0);
    inner = *chosen;
    outer_.erase(chosen);
    rows_ = a.size() / inner.length;
  }

  Axis inner{1, 1, 1, 1};

  /// Calls `job` with the length and the offsets of each run.
  template <class Job>
  void run(Workspace& space, const Job& job) const {
    constexpr int64_t longest = 1024;
    const int64_t runs = rows_ * divide_up(inner.length, longest);
    space.split(runs, least_floats / std::min(inner.length, longest), runs, [&](int64_t begin, int64_t end, int) {
      for (int64_t index = begin; index < end; ++index) {
        const int64_t first = index / rows_ * longest;
        Axis run{std::min(longest, inner.length - first), first * inner.out, first * inner.a, first * inner.b};
        int64_t rest = index;
        for (const Axis& axis : outer_) {
          const int64_t i = std::exchange(rest, rest / axis.length) % axis.length;
          run = {run.length, run.out + i * axis.out, run.a + i * axis.a, run.b + i * axis.b};
        }
        job(run);
      }
    });
  }

 private:
  std::vector<Axis> outer_;  // The fastest axis comes first.
  int64_t rows_ = 1;
};

/// A stretch is floats that lie side by side in each row of one input, and of the result.
struct Stretch {
  const float* from;
  int64_t row_floats, length;
};

std::vector<Stretch> stretches_of(Workspace& space, const Node& node, const Gather& op, int64_t inner) {
  std::vector<int64_t> ends;
  for (const ValueId id : node.inputs)
    ends.push_back((ends.empty() ? 0 : ends.back()) + space.graph.shape(id)[op.axis]);
  std::vector<Stretch> stretches;
  for (int64_t i = 0; i < std::ssize(op.places); ++i) {
    const int64_t place = op.places[i], part = std::ranges::upper_bound(ends, place) - ends.begin();
    const int64_t start = part == 0 ? 0 : ends[part - 1];
    if (i > 0 && place > start && place == op.places[i - 1] + 1)
      stretches.back().length += inner;
    else
      stretches.push_back(
          {space.data(node.inputs[part]) + (place - start) * inner, (ends[part] - start) * inner, inner});
  }
  return stretches;
}

/// Returns the stretches of so many rows, taken as one.
std::vector<Stretch> of_several_rows(const std::vector<Stretch>& stretches, int64_t rows) {
  std::vector<Stretch> all;
  for (int64_t row = 0; row < rows; ++row) {
    for (const Stretch& one : stretches)
      all.push_back({one.from + row * one.row_floats, rows * one.row_floats, one.length});
  }
  return all;
}

/// Adds one float to a mixture, if one of its two vectors holds that.
bool mix_in(Pick& pick, const Stretch& stretch, int64_t vector_width) {
  for (int64_t i = 0; i < 2 && pick.length < vector_width; ++i) {
    Pick::Source& source = pick.sources[i];
    if (source.start == nullptr) source = {stretch.from, stretch.row_floats};
    const auto lane = static_cast<int64_t>(
        (std::bit_cast<uintptr_t>(stretch.from) - std::bit_cast<uintptr_t>(source.start)) / sizeof(float));
    if (source.row_floats != stretch.row_floats || lane >= vector_width) continue;
    pick.places[pick.length++] = static_cast<int32_t>(i * vector_width + lane);
    return true;
  }
  return false;
}

std::vector<Pick> picks_of(const std::vector<Stretch>& stretches, int64_t vector_width) {
  std::vector<Pick> picks;
  Pick mixture;
  const auto end_mixture = [&] {
    if (mixture.sources[1].start == nullptr) mixture.sources[1] = mixture.sources[0];
    if (mixture.length > 0) picks.push_back(mixture);
    mixture = {};
  };
  for (Stretch stretch : stretches) {
    if (2 * stretch.length >= vector_width) {
      end_mixture();
      picks.push_back({{{{stretch.from, stretch.row_floats}}}, stretch.length});
      continue;
    }
    for (; stretch.length > 0; --stretch.length, ++stretch.from) {
      while (!mix_in(mixture, stretch, vector_width)) end_mixture();
    }
  }
  end_mixture();
  return picks;
}

}  // namespace

Step combine_step(Workspace& space, const Node& node, Combine::Kind kind) {
  const Shape& shape = space.graph.shape(node.output);
  const Tensor first = space.tensor(node.inputs[0]).repeated(shape),
               second = space.tensor(node.inputs[1]).repeated(shape);
  return with_function(kind, [&](auto function) -> Step {
    return [=, &space, walk = Walk(first, second), result = space.data(node.output)] {
      walk.run(space, [&](const Walk::Axis& run) {
        const auto loop = [&, a = first.floats() + run.a, b = second.floats() + run.b, out = result + run.out](
                              int64_t out_stride, int64_t a_stride, int64_t b_stride) {
          for (int64_t i = 0; i < run.length; ++i) out[i * out_stride] = function(a[i * a_stride], b[i * b_stride]);
        };
        // Constant strides let the usual cases vectorize.
        const Walk::Axis& strides = walk.inner;
        if (strides.out == 1 && strides.a == 1 && strides.b == 1) return loop(1, 1, 1);
        if (strides.out == 1 && strides.a == 1 && strides.b == 0) return loop(1, 1, 0);
        loop(strides.out, strides.a, strides.b);
      });
    };
  });
}

Step transpose_step(Workspace& space, const Node& node, const Shape& axes) {
  const Tensor turned = space.tensor(node.inputs[0]).permuted(axes);
  return [&space, walk = Walk(turned, turned), in = turned.floats(), out = space.data(node.output)] {
    walk.run(space, [&, strides = walk.inner](const Walk::Axis& run) {
      for (int64_t i = 0; i < run.length; ++i) out[run.out + i * strides.out] = in[run.a + i * strides.a];
    });
  };
}

Step gather_step(Workspace& space, const Node& node, const Gather& op) {
  const AxisSplit size(space.graph.shape(node.output), op.axis);
  // Rows of a few floats, such as a joint's x and y, go several at a time, so that they fill the vectors.
  const bool is_narrow = 2 * size.length * size.inner <= space.kernels.vector_width;
  const int64_t together = is_narrow ? std::gcd(size.outer, space.kernels.vector_width) : 1;
  const int64_t rows = size.outer / together, width = together * size.length * size.inner;
  const std::vector<Stretch> stretches = of_several_rows(stretches_of(space, node, op, size.inner), together);
  return [=, &space, picks = picks_of(stretches, space.kernels.vector_width), out = space.data(node.output)] {
    space.split(rows, rows * width < least_floats ? rows : 1, rows, [&](int64_t top, int64_t bottom, int) {
      space.kernels.pick_rows(picks, top, bottom, out + top * width, width);
    });
  };
}

std::vector<Pick> picks_of_join(Workspace& space, const Node* join) {
  if (join == nullptr) return {};
  const Gather all{3, in_order(space.graph.shape(join->output)[3])};
  return picks_of(stretches_of(space, *join, all, 1), space.kernels.vector_width);
}

void transfer(Workspace& space, const Tensor& from, const Tensor& to) {
  const int64_t size = from.size(), plane = size / 3;
  if (size < 4 * least_floats) return copy(from, to);
  if (from.is_dense()) {
    return space.split(size, 256, size, [&](int64_t begin, int64_t end, int) {
      std::memcpy(to.floats() + begin, from.floats() + begin, (end - begin) * sizeof(float));
    });
  }
  const Shape &shape = from.shape, &strides = from.strides;
  const bool three_planes =
      shape.size() == 4 && shape[0] == 1 && shape[3] == 3 && strides[1] == shape[2] && strides[2] == 1;
  if (!three_planes || std::bit_cast<uintptr_t>(from.data) % alignof(float) != 0) return copy(from, to);
  space.split(plane, 64, plane, [&](int64_t begin, int64_t end, int) {
    space.kernels.interleave_three(from.floats() + begin, strides[3], end - begin, to.floats() + 3 * begin);
  });
}

}  // namespace posescope::cpu
