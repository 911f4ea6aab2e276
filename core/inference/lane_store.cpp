#include "inference/lane_store.h"

#include <algorithm>

#include "base/machine.h"
#include "base/mapped_file.h"
#include "base/scope_exit.h"
#include "base/unlocked.h"
#include "inference/device_trial.h"

namespace posescope {
namespace {

/// Idle lanes are dropped, oldest first, past this much of weights and activations.
constexpr int64_t idle_bytes = int64_t{3} << 30;

/// A smaller model is compiled to the end even if it is no longer wanted, so that it never has to be compiled twice.
constexpr double small_model_flops = 2e9;

bool is_outdated(const Graph& graph) { return std::ranges::any_of(graph.mapped_files(), has_changed); }

bool is_outdated(const PoseModel& model, const ModelSpec& spec) {
  return model.written != spec.last_written() || is_outdated(model.graph);
}

}  // namespace

bool is_outdated(const Lane& lane) {
  if (is_outdated(*lane.model, lane.spec.model)) return true;
  if (!lane.detector) return false;
  return lane.detector->written != lane.detector_in_use().last_written() ||
         std::ranges::any_of(lane.detector->networks(), [](const Graph* graph) { return is_outdated(*graph); });
}

std::shared_ptr<Lane> LaneStore::borrow(const LaneSpec& spec, const Backend& backend, bool can_search,
                                        const Parts& parts, const CompileOptions& options) {
  {
    const std::lock_guard lock(mutex_);
    wanted_parts_ = parts;
    std::erase_if(idle_, [&](const auto& lane) {
      const bool cannot_search = can_search && lane->spec == spec && !lane->can_search;
      return is_outdated(*lane) || !lane->model->suits(parts) || cannot_search;
    });
    if (const auto found = std::ranges::find(idle_, spec, &Lane::spec); found != idle_.end()) {
      std::unique_ptr<Lane> lane = std::move(*found);
      idle_.erase(found);
      return lend(std::move(lane));
    }
  }
  const std::shared_ptr<const PoseModel> model = shared_model(spec.model, parts, options);
  const auto detector = can_search && !model->one_stage
                            ? load_detector(detector_for(spec.model, spec.detector), model, options.progress)
                            : nullptr;
  bool cancelled = false;
  const Progress compiling = [&](const std::string& activity, double fraction) {
    try {
      options.progress(activity, fraction);
    } catch (const Cancelled&) {
      if (model->graph.flops() > small_model_flops) throw;
      cancelled = true;
    }
  };
  const CompileOptions to_the_end{options.threads, compiling};
  auto made = std::make_unique<Lane>(spec, model, detector, backend, to_the_end);
  if (backend.hides_layers) made->device_warning = trial_on_device(*made, to_the_end);
  std::shared_ptr<Lane> lane = lend(std::move(made));
  if (cancelled) throw Cancelled();
  return lane;
}

std::shared_ptr<const PoseModel> LaneStore::shared_model(const ModelSpec& spec, const Parts& parts,
                                                         const CompileOptions& options) {
  const auto loaded = [&]() -> std::shared_ptr<const PoseModel> {
    std::erase_if(models_, [](const auto& entry) { return entry.second.expired(); });
    for (auto [entry, end] = models_.equal_range(spec.text); entry != end; ++entry) {
      if (auto model = entry->second.lock(); model && model->suits(parts) && !is_outdated(*model, spec)) return model;
    }
    return nullptr;
  };
  std::unique_lock lock(mutex_);
  if (auto model = loaded()) return model;
  std::shared_ptr<const PoseModel> model = unlocked(lock, [&] { return load_model(spec, options.progress, parts); });
  if (auto first = loaded()) return first;  // Another lane loaded it meanwhile.
  models_.emplace(spec.text, model);
  return model;
}

std::shared_ptr<Lane> LaneStore::lend(std::unique_ptr<Lane> lane) {
  return {lane.release(), [this](Lane* used) {
            const ScopeExit at_last(release_free_memory);
            const std::lock_guard lock(mutex_);
            // One idle lane for each spec is enough, and only with the parts that are wanted now.
            std::unique_ptr<Lane> returned(used);
            if (!returned->model->suits(wanted_parts_)) return;
            std::erase_if(idle_, [&](const auto& idle) { return idle->spec == returned->spec; });
            idle_.push_front(std::move(returned));
            int64_t bytes = 0;
            std::erase_if(idle_, [&](const auto& idle) {
              bytes += idle->model->graph.bytes;
              return bytes > idle_bytes;
            });
          }};
}

}  // namespace posescope
