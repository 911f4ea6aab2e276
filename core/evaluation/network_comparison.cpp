#include "evaluation/network_comparison.h"

#include <algorithm>
#include <utility>

#include "backends/not_finite.h"
#include "base/error.h"
#include "graph/rewrites.h"
#include "inference/latency.h"

namespace posescope {

NetworkComparison::NetworkComparison(ComparisonContext context, const std::array<const Graph*, 2>& graphs,
                                     const std::array<const Backend*, 2>& backends)
    : context_(std::move(context)), graphs_(graphs), backends_(backends) {
  for (size_t side = 0; side < 2; ++side)
    runners.emplace_back(*graphs[side], *backends[side],
                         CompileOptions{context_.engine.options.threads, context_.progress});
}

void NetworkComparison::run(size_t side) {
  Runner& runner = runners[side];
  const Backend& backend = *backends_[side];
  DeviceLock device_lock = context_.engine.lock_device(backend, context_.cancel);
  runner.run([&](const StepInfo&) {
    context_.progress("Comparing", -1);
    device_lock.yield();
  });
  if (!not_finite.empty()) return;
  const std::string fault = explain_not_finite(*graphs_[side], backend, *runner.program, runner.inputs, runner.outputs);
  if (!fault.empty()) not_finite = fmt::format("on {}, {}", backend.name, fault);
}

Difference NetworkComparison::compare_output(size_t index, double tolerance) const {
  const std::array both{runners[0].outputs[index].clone(), runners[1].outputs[index].clone()};
  const Statistics range = statistics(both[0]);
  const auto unit = static_cast<float>(std::max({1.0, range.most, -range.least}));
  for (const Tensor& tensor : both) {
    for (float& value : std::span(tensor.floats(), tensor.size())) value /= unit;
  }
  return compare(both[0], both[1], tolerance);
}

void NetworkComparison::note(double difference) {
  if (worst_inputs_[0] && !(difference > worst_)) return;
  worst_ = difference;
  for (size_t side = 0; side < 2; ++side) worst_inputs_[side] = runners[side].inputs[0].clone();
}

/// Gives each layer the time since the one before it, if the backend times its steps, and marks the reduced ones.
std::map<ValueId, double> NetworkComparison::times_of(size_t side, std::vector<LayerPair>& pairs) {
  std::map<std::string, LayerPair*> by_name;
  for (LayerPair& pair : pairs) by_name[graphs_[side]->values[pair.values[side]].name] = &pair;
  DeviceLock device_lock = context_.engine.lock_device(*backends_[side], context_.cancel);
  std::map<ValueId, double> times;
  double since = 0;
  bool reduced = false;
  for (const auto& [step, ms] : time_steps(runners[side], 1, device_lock)) {
    since += ms;
    reduced |= step.reduced;
    if (!by_name.contains(step.name)) continue;
    LayerPair& pair = *by_name.at(step.name);
    times[pair.values[side]] = std::exchange(since, 0);
    pair.reduced |= std::exchange(reduced, false);
  }
  return times;
}

LayerComparison NetworkComparison::finish() {
  std::vector<LayerPair> pairs = match_layers(graphs_, backends_);
  if (!worst_inputs_[0] || pairs.empty()) return {};
  std::array<LayerValues, 2> sides{};
  std::array<std::map<ValueId, double>, 2> times;
  for (size_t side = 0; side < 2; ++side) {
    context_.progress("Comparing layers", -1);
    std::vector<ValueId> layers;
    for (const LayerPair& pair : pairs) layers.push_back(pair.values[side]);
    times[side] = times_of(side, pairs);
    runners[side].program.reset();
    Runner exposed(with_outputs(*graphs_[side], layers), *backends_[side],
                   {context_.engine.options.threads, context_.progress});
    exposed.inputs = {worst_inputs_[side]};
    DeviceLock device_lock = context_.engine.lock_device(*backends_[side], context_.cancel);
    exposed.run(device_lock);
    sides[side] = {graphs_[side], exposed.outputs};
  }
  DeviceLock on_the_cpu = context_.engine.lock_device(find_backend("cpu"), context_.cancel);
  LayerComparison comparison = compare_layers(pairs, sides, worst_inputs_[0], [&](double fraction) {
    context_.progress("Comparing layers", fraction);
    on_the_cpu.yield();
  });
  auto pair = pairs.begin();
  for (LayerReport& layer : comparison.layers) {
    while (pair->name != layer.name) ++pair;  // Some pairs have no report.
    for (size_t side = 0; side < 2; ++side) {
      if (times[side].contains(pair->values[side])) layer.ms[side] = times[side].at(pair->values[side]);
    }
    ++pair;
    if (not_finite.empty() && layer.difference.not_finite > 0)
      not_finite = fmt::format("layer '{}' is NaN or infinite", layer.name);
  }
  return comparison;
}

}  // namespace posescope
