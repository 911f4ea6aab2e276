#pragma once

#include "evaluation/blame.h"
#include "inference/engine.h"

namespace posescope {

/// Holds what a comparison needs to take its turns on the devices, as any lane does.
struct ComparisonContext {
  Engine& engine;
  Progress progress = ignore_progress;
  CancelToken cancel{};
};

/// Runs two graphs of one network, which may be the same graph, each on its backend. It knows nothing of poses.
class NetworkComparison {
 public:
  /// The graphs must outlast the comparison.
  NetworkComparison(ComparisonContext context, const std::array<const Graph*, 2>& graphs,
                    const std::array<const Backend*, 2>& backends);

  /// The caller fills each runner's input, and reads its outputs.
  std::vector<Runner> runners;
  std::string not_finite;  // This says where a value first was not finite, or is "".

  void run(size_t side);
  /// Compares one output, divided by its largest magnitude if that passes 1.
  Difference compare_output(size_t index, double tolerance) const;
  /// Notes how much the last run differed. The layers are compared on the inputs that differed most.
  void note(double difference);
  /// Ends the comparison, with one more compilation on each backend.
  LayerComparison finish();

 private:
  std::map<ValueId, double> times_of(size_t side, std::vector<LayerPair>& pairs);

  ComparisonContext context_;
  std::array<const Graph*, 2> graphs_;
  std::array<const Backend*, 2> backends_;
  std::array<Tensor, 2> worst_inputs_;
  double worst_ = 0;
};

}  // namespace posescope
