#include "inference/lane_store.h"

#include <algorithm>

#include "base/mapped_file.h"
#include "base/unlocked.h"
#include "inference/calibration.h"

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

bool is_outdated(const Lane& lane) {
  if (is_outdated(*lane.model, lane.spec.model)) return true;
  if (!lane.detector) return false;
  return lane.detector->written != lane.detector_in_use().last_written() ||
         std::ranges::any_of(lane.detector->networks(), [](const Graph* graph) { return is_outdated(*graph); });
}

}  // namespace

std::shared_ptr<Lane> LaneStore::borrow(const LaneSpec& spec, const Backend& backend, bool can_search,
                                        const CompileOptions& options) {
  {
    const std::lock_guard lock(mutex_);
    std::erase_if(idle_, [](const auto& lane) { return is_outdated(*lane); });
    const auto fits = [&](const auto& lane) { return lane->spec == spec && (lane->can_search || !can_search); };
    if (const auto found = std::ranges::find_if(idle_, fits); found != idle_.end()) {
      std::unique_ptr<Lane> lane = std::move(*found);
      idle_.erase(found);
      return lend(std::move(lane));
    }
  }
  const std::shared_ptr<const PoseModel> model = shared_model(spec, options);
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
  std::shared_ptr<Lane> lane =
      lend(std::make_unique<Lane>(spec, model, detector, backend, CompileOptions{options.threads, compiling}));
  if (cancelled) throw Cancelled();
  return lane;
}

std::shared_ptr<const PoseModel> LaneStore::shared_model(const LaneSpec& spec, const CompileOptions& options) {
  const std::pair key(spec.model.text, spec.parts.of_the_body().names());
  std::unique_lock lock(mutex_);
  if (auto model = models_[key].lock(); model && !is_outdated(*model, spec.model)) return model;
  models_[key].reset();
  std::shared_ptr<const PoseModel> model =
      unlocked(lock, [&] { return load_calibrated_model(spec.model, options, spec.parts); });
  if (auto first = models_[key].lock()) return first;  // Another lane loaded it meanwhile.
  models_[key] = model;
  return model;
}

std::shared_ptr<Lane> LaneStore::lend(std::unique_ptr<Lane> lane) {
  return {lane.release(), [this](Lane* used) {
            const std::lock_guard lock(mutex_);
            idle_.emplace_front(used);
            int64_t bytes = 0;
            std::erase_if(idle_, [&](const auto& idle) {
              bytes += idle->model->graph.bytes;
              return bytes > idle_bytes;
            });
          }};
}

}  // namespace posescope
