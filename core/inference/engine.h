#pragma once

#include <algorithm>

#include "inference/lane_store.h"

namespace posescope {

struct EngineOptions {
  int threads = default_threads();
  Clock clock = steady_seconds;
  std::function<const Backend&(std::string_view name)> find_backend = posescope::find_backend;
};

/// The engine holds what a session and its jobs share: the compiled lanes, and a queue for each device. Any thread may
/// use it.
class Engine {
 public:
  explicit Engine(EngineOptions options = {}) : options(std::move(options)) {}

  const EngineOptions options;

  /// Fails on a backend or detector that can't be had, before any model is downloaded.
  void check_names(const std::vector<LaneSpec>& specs) const {
    for (const LaneSpec& spec : specs) {
      options.find_backend(spec.backend);
      find_detector(spec.detector);
    }
  }

  /// The lane must be dropped before the engine's end.
  std::shared_ptr<Lane> borrow(const LaneSpec& spec, bool can_search, const Progress& progress,
                               const Parts& parts = {}) {
    auto lane = store_.borrow(spec, options.find_backend(spec.backend), can_search, parts, {options.threads, progress});
    lane->prepare_parts(parts, progress);
    return lane;
  }

  DeviceQueue& queue_of(const Backend& backend) {
    const std::lock_guard lock(mutex_);
    return queues_[backend.device];
  }

  DeviceLock lock_device(const Backend& backend, const CancelToken& cancel = {},
                         Priority priority = Priority::background) {
    return {queue_of(backend), options.clock, priority, cancel};
  }

 private:
  LaneStore store_;
  std::mutex mutex_;
  std::map<std::string, DeviceQueue> queues_;
};

}  // namespace posescope
