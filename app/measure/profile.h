#pragma once

#include "base/json.h"
#include "console.h"
#include "inference/latency.h"

namespace posescope::app {

/// Says how large a network is, and where its time goes.
struct Profile {
  Profile(const Graph& graph, std::vector<StepTime> steps);

  struct Kind {
    std::string name;
    int layers = 0;
    double ms = 0;
  };

  int64_t parameters, activations;
  double flops, total_ms = 0;
  std::vector<StepTime> layers;
  std::vector<Kind> operators;  // The slowest come first.

  bool has_layer_times() const { return layers.size() > 1; }
  double share(double ms) const { return total_ms > 0 ? ms / total_ms : 0; }

  std::string size_text() const;
  Rows slowest_layers(size_t most) const;
  Rows operator_shares() const;
  OrderedJson json() const;
  void print() const;
};

}  // namespace posescope::app
