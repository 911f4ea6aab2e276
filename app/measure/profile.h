#pragma once

#include "base/json.h"
#include "console.h"
#include "inference/latency.h"

// This file says where a network's time goes. A `lane` is one entry of `bench`'s list of lanes.
namespace posescope::app {

/// Returns a lane's `parameters`, `weights_mb`, `activations_mb`, `operators` and `layers`.
OrderedJson profile_json(const Graph& graph, const std::vector<StepTime>& steps);

/// Says how large the network is, in a sentence.
std::string size_text(const OrderedJson& lane);
/// Tells whether the backend times its layers apart.
inline bool has_layer_times(const OrderedJson& lane) { return lane["layers"].size() > 1; }
Rows slowest_layers(const OrderedJson& lane, size_t most);
Rows operator_shares(const OrderedJson& lane);

void print_profile(const OrderedJson& lane);

}  // namespace posescope::app
