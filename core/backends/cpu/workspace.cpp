#include "backends/cpu/workspace.h"

#include <sys/mman.h>

#include "base/error.h"

namespace posescope::cpu {

Workspace::Workspace(const Graph& graph, Layout layout, const Kernels& kernels, Precision precision, ThreadPool& pool,
                     const Workspace* original)
    : graph(graph),
      kernels(kernels),
      precision(precision),
      pool(pool),
      original_(original),
      layout_(std::move(layout)),
      arena_(allocate(layout_.floats)) {}

float* Workspace::allocate(int64_t floats) {
  const auto needed = static_cast<size_t>(round_up(floats, 16) + slack);
  if (needed > free_.size()) {
    // Memory comes in large blocks that begin on a huge page. What is never touched costs nothing.
    constexpr size_t huge_page = 2 << 20, least_bytes = 64 << 20;
    const size_t bytes = std::max(needed * sizeof(float), least_bytes), mapped = bytes + huge_page;
    void* block = mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block == MAP_FAILED) fail("out of memory for {} MB of weights and activations", bytes >> 20);
    blocks_.emplace_back(block, [mapped](void* start) { munmap(start, mapped); });
#ifdef MADV_HUGEPAGE
    madvise(block, mapped, MADV_HUGEPAGE);
#endif
    size_t room = mapped;
    free_ = {static_cast<float*>(std::align(huge_page, bytes, block, room)), bytes / sizeof(float)};
  }
  float* start = free_.data();
  free_ = free_.subspan(needed);
  return start;
}

float* Workspace::packed(int64_t floats, const std::function<void(float*)>& pack) {
  if (original_ != nullptr) return packed_.emplace_back(original_->packed_.at(packed_.size()));
  float* memory = packed_.emplace_back(allocate(floats));
  pack(memory);
  return memory;
}

float* Workspace::data(ValueId id) {
  if (!graph.values[id].constant) return arena_ + layout_.offsets[id];
  float*& place = constants_[id];
  if (place == nullptr) {
    place = packed(count(graph.shape(id)),
                   [&](float* memory) { copy(weights(id), Tensor::view(DType::f32, graph.shape(id), memory)); });
  }
  return place;
}

Tensor Workspace::weights(ValueId id) const {
  const Tensor& stored = graph.values[id].constant;
  return (half() ? stored.as(DType::f16) : stored).as(DType::f32);
}

void Workspace::finish_planning() {
  scratch_ = allocate(scratch_floats_ * pool.threads());
  shared_ = allocate(shared_floats_);
}

}  // namespace posescope::cpu
