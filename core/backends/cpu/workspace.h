#pragma once

#include <deque>
#include <functional>
#include <map>
#include <utility>

#include "backends/cpu/kernels/kernels.h"
#include "backends/cpu/plan.h"
#include "backends/thread_pool.h"

namespace posescope::cpu {

using Step = std::function<void()>;

/// Holds the memory, threads and kernels that a program's steps share. All memory is taken while the steps are made.
class Workspace {
 public:
  /// A twin takes its weights from an `original`, for which the same steps have been made.
  Workspace(const Graph& graph, Layout layout, const Kernels& kernels, Precision precision, ThreadPool& pool,
            const Workspace* original);

  const Graph& graph;
  const Uses uses{graph};
  const Kernels kernels;
  const Precision precision;
  ThreadPool& pool;

  bool half() const { return precision == Precision::float16; }

  /// Returns weights that `pack` has written into zeroed memory. A twin gets those of the original's matching call.
  float* packed(int64_t floats, const std::function<void(float*)>& pack);

  /// Returns where a value's dense elements lie during a run.
  float* data(ValueId id);
  Tensor tensor(ValueId id) { return Tensor::view(DType::f32, graph.shape(id), data(id)); }

  const Rounding* keep(const Rounding& rounding) { return &roundings_.emplace_back(rounding); }

  /// Returns a constant as dense float32, rounded as the precision asks.
  Tensor weights(ValueId id) const;

  /// Scratch is each thread's own memory, which lasts for one task. Steps reserve it, and `finish_planning` allocates
  /// it.
  void reserve_scratch(int64_t floats) { scratch_floats_ = std::max(scratch_floats_, round_up(floats, 16) + slack); }
  float* scratch(int thread) const { return scratch_ + thread * scratch_floats_; }

  /// Shared memory is like scratch, but all threads use it for one step.
  void reserve_shared(int64_t floats) { shared_floats_ = std::max(shared_floats_, floats); }
  float* shared() const { return shared_; }

  void finish_planning();

  /// Calls `task(begin, end, thread)` on parts of 0 to `total` that are multiples of `unit`, and at most `most` long.
  template <class Task>
  void split(int64_t total, int64_t unit, int64_t most, const Task& task) {
    const int64_t units = divide_up(total, unit);
    const int64_t parts =
        std::min(units, round_up(divide_up(units, std::max<int64_t>(1, most / unit)), pool.threads()));
    pool.for_each(parts, [&](int64_t part, int thread) {
      task(units * part / parts * unit, std::min(total, units * (part + 1) / parts * unit), thread);
    });
  }

 private:
  /// Returns memory that is zeroed, aligned for any vector, and followed by `slack`.
  float* allocate(int64_t floats);

  const Workspace* original_;
  std::vector<float*> packed_;
  std::vector<std::shared_ptr<void>> blocks_;
  std::span<float> free_;
  Layout layout_;
  float* arena_;
  std::map<ValueId, float*> constants_;
  std::deque<Rounding> roundings_;
  float *scratch_ = nullptr, *shared_ = nullptr;
  int64_t scratch_floats_ = 0, shared_floats_ = 0;
};

Step convolution_step(Workspace& space, const Group& group);
bool suits_winograd(const Workspace& space, const Group& group);
Step winograd_step(Workspace& space, const Group& group);
bool suits_bands(const Workspace& space, const Group& group);
Step band_convolution_step(Workspace& space, const Group& group);
Step separable_step(Workspace& space, const Group& group);
Step operator_step(Workspace& space, const Group& group);
Step rounding_step(Workspace& space, const Group& group);
Step attention_step(Workspace& space, const Node& node);
bool attends_in_bf16(const Workspace& space, const Node& node);
Step combine_step(Workspace& space, const Node& node, Combine::Kind kind);
Step transpose_step(Workspace& space, const Node& node, const Shape& axes);
Step gather_step(Workspace& space, const Node& node, const Gather& op);

/// Does what `copy` does from float32 to dense float32, on all threads where that is simple.
void transfer(Workspace& space, const Tensor& from, const Tensor& to);

// These two take a wide linear layer: a 1×1 convolution whose inputs are whole blocks.
Step reduced_step(Workspace& space, const Group& group, bool already_encoded);
Step blas_step(Workspace& space, const Group& group);

}  // namespace posescope::cpu
