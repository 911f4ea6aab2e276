#pragma once

#include "backends/backend.h"
#include "inference/device_queue.h"
#include "inference/estimator.h"
#include "models/families.h"
#include "models/mediapipe/part_landmarker.h"

namespace posescope {

struct LaneSpec {
  ModelSpec model;
  std::string backend;
  ModelSpec detector{};  // This is empty unless the user has chosen one.
  bool operator==(const LaneSpec&) const = default;
};

/// A simulated or emulated time is never set against another.
inline bool has_real_speed(const LaneInfo& lane) { return !is_simulated(lane.backend) && lane.emulated_bytes == 0; }

/// These are the crops of a frame's hands and faces, by their owner's id and their side.
using PartCrops = std::map<std::pair<int, Side>, Crop>;

/// `Runner` is a program and the tensors that it reads and writes.
struct Runner {
  explicit Runner(std::unique_ptr<Program> compiled);
  Runner(const Graph& graph, const Backend& backend, const CompileOptions& options)
      : Runner(backend.compile(graph, options)) {}

  std::unique_ptr<Program> program;
  std::vector<Tensor> inputs, outputs;

  void run(const AfterStep& after_step = {}) { program->run(inputs, outputs, after_step); }
  void run(DeviceLock& device_lock) {
    run([&](const StepInfo&) { device_lock.yield(); });
  }
};

/// `Lane` is one model and its detector, compiled for one backend. It keeps nothing from frame to frame, but it has
/// buffers, so one thread uses it at a time.
class Lane {
 public:
  /// The detector is null for a one-stage model, and for a lane that will only start from boxes.
  Lane(LaneSpec spec, std::shared_ptr<const PoseModel> model, const std::shared_ptr<const Detector>& detector,
       const Backend& backend, const CompileOptions& options);

  const LaneSpec spec;
  const std::shared_ptr<const PoseModel> model;
  const std::shared_ptr<const Detector> detector;
  const Backend& backend;
  const bool can_search;
  std::string device_warning;  // This is set if the lane failed on the known picture on its own device.

  /// Describes the lane as it is when these parts are wanted.
  LaneInfo info(const Parts& wanted = {}) const;
  /// Returns those of the wanted parts that it gives. Only `world` and `mask` depend on how its model was loaded.
  Parts parts_given(const Parts& wanted) const {
    return {model->parts.world, wanted.hands, wanted.face, model->parts.mask};
  }
  /// Compiles the networks for hands and face the first time that they are wanted, and keeps them from then on.
  void prepare_parts(const Parts& wanted, const Progress& progress = ignore_progress);

  /// Returns the detector that finds the people for this lane, which is empty if it runs none.
  ModelSpec detector_in_use() const { return detector ? detector_for(spec.model, spec.detector) : ModelSpec(); }

  /// Lanes of one top-down model and one detector have the same name here, and share their search.
  std::string search_name() const {
    return spec.model.text + '\n' + (model->one_stage ? spec.backend : detector_in_use().text);
  }

  Runner& pose() { return runners_.at(&model->graph); }

  /// While this is set, it hears of each input that a network other than the model's is about to run on.
  std::function<void(const Graph&, const Tensor& input)> watch;
  /// Returns what one of the lane's networks is for, such as "detector 2" or "hand landmarks".
  std::string role_of(const Graph& graph) const;

  /// Finds and tracks the people. It takes them from `seen`, if `look_at` has been through the frame.
  Result find(const Frame& frame, IdTracker& tracker, DeviceLock& device_lock, const std::optional<Result>& seen = {});

  /// Returns how many frames it can look at side by side. Only a one-stage model's don't depend on each other.
  size_t frames_at_once();
  /// Returns everybody in each frame, not yet tracked. It needs `frames_at_once` to be over 1, and never yields.
  std::vector<Result> look_at(std::span<const Frame> frames, const DeviceLock& held);

  /// Infers the people whom another lane found, through its very crops. A crop that one of `inferred` has already been
  /// through takes no second pass.
  Result follow(const Frame& frame, const std::vector<Detection>& found, const std::vector<Detection>& inferred,
                DeviceLock& device_lock);

  /// Steadies the poses of a picture by flip averaging, if the model places its own crops. A user's box is inferred
  /// just once.
  void flip_average(Result& result, DeviceLock& device_lock);

  /// Adds the hands and faces that `result.parts` names. It tries the crops in `next` first, and replaces them with
  /// those for the next frame.
  void find_parts(Result& result, PartCrops& next, DeviceLock& device_lock);

  /// Returns a function that runs this lane's networks, for work that is no part of a frame's time.
  RunBatch untimed(DeviceLock& device_lock) { return timed(device_lock, uncounted_); }

 private:
  /// Fails, and names the layer, if a network's last run overflowed or gave NaN. It would only seem to see nobody.
  void require_finite(const Graph& graph, const Runner& runner) const;

  /// Returns a one-stage model's scores for the frame that the runner has just been through.
  ScoreMap scores_in(const Frame& frame, const Runner& runner) const;

  /// Gives each thread a twin of a network's program, unless it has one. Returns whether there are any.
  bool prepare_twins(const Graph& graph);
  /// Returns how many of so many waiting inputs should next run side by side, each on one thread. It may be none.
  size_t count_side_by_side(const Graph& graph, size_t waiting);
  /// Runs one input on the calling thread, and returns the seconds of its stages.
  Timing pass_alone(const Graph& graph, const Batch& batch, size_t index, Runner& twin) const;
  /// Calls `pass` so many times, each with its thread's twin. Returns each one's share of the milliseconds that passed.
  std::vector<Timing> run_side_by_side(const Graph& graph, size_t count,
                                       const std::function<Timing(size_t, Runner&)>& pass);

  /// Returns a function that runs this lane's networks, and adds the model's stages to `ms`.
  RunBatch timed(DeviceLock& device_lock, Timing& ms);

  int threads_;
  Timing uncounted_;
  std::shared_ptr<ThreadPool> pool_;  // The lane's crops and all its programs on the CPU share these threads.
  std::unique_ptr<const PartLandmarker> hands_, face_;  // Each is null until its part is wanted.
  std::map<const Graph*, Runner> runners_;
  std::map<const Graph*, std::vector<Runner>> twins_;  // There is one for each thread, once they are needed.
};

}  // namespace posescope
