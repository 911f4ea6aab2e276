#include "backends/coreml/coreml.h"

#include <algorithm>
#include <array>
#include <random>
#include <sys/utsname.h>

#include "backends/coreml/package.h"
#include "base/error.h"
#include "base/output_file.h"
#include "base/scope_exit.h"
#include "tensor/compare.h"

namespace posescope::coreml {
namespace {

constexpr double e5_tolerance = 1e-3;

void leave_alone(size_t, const Tensor&) {}

/// Returns the compiled model's place in the cache. Core ML keys its own device cache by this path, so it must not
/// change.
fs::path compiled_model(const Package& package, const Progress& progress) {
  utsname system{};
  uname(&system);
  const fs::path folder = cache_home() / "posescope" / "coreml";
  fs::path compiled = folder / (package.fingerprint(std::string(system.release) + system.version) + ".mlmodelc");
  if (fs::exists(compiled)) return compiled;

  progress("Compiling for Core ML", -1);
  const fs::path work = scratch_name(compiled);
  fs::create_directories(work);
  const ScopeExit clean_up([&] {
    std::error_code ignored;
    fs::remove_all(work, ignored);
  });
  package.write(work / "model.mlpackage");
  compile_package(work / "model.mlpackage", work / "model.mlmodelc");
  std::error_code error;
  fs::rename(work / "model.mlmodelc", compiled, error);
  // Another process may have been first.
  if (!fs::exists(compiled)) fail("{}: {}", compiled.string(), error.message());
  return compiled;
}

Placement summarise(const std::vector<PlannedOperator>& plan, Device wanted) {
  Placement placement;
  double total = 0;
  for (const PlannedOperator& op : plan) total += op.cost;
  placement.known = total > 0;
  for (const PlannedOperator& op : plan) {
    const double share = placement.known ? op.cost / total : 0;
    switch (op.device) {
      case Device::neural_engine: placement.neural_engine += share; break;
      case Device::gpu: placement.gpu += share; break;
      case Device::cpu: placement.cpu += share; break;
    }
    if (op.device != wanted) placement.fallbacks.push_back(op.name);
  }
  return placement;
}

std::vector<NamedShape> shapes_of(const std::vector<Feature>& features) {
  std::vector<NamedShape> shapes;
  for (const Feature& feature : features) shapes.push_back({feature.name, feature.shape});
  return shapes;
}

class CoreMlProgram final : public Program {
 public:
  CoreMlProgram(const Graph& graph, Device device, bool e5, const Progress& progress)
      : Program(graph), step_{"network", "coreml", graph.flops()} {
    progress("Writing the Core ML package", -1);
    const Package package(graph);
    input_features_ = package.inputs;
    output_features_ = package.outputs;
    const fs::path compiled = compiled_model(package, progress);
    progress("Loading into Core ML", -1);
    try {
      model_ = load_model(compiled, device, shapes_of(package.inputs), shapes_of(package.outputs));
    } catch (const Error&) {
      fs::remove_all(compiled);  // It may be damaged; the next try compiles anew.
      throw;
    }
    placement_ = summarise(model_->plan(), device);
    if (e5) {
      with_context("backend ane-e5 is unavailable", [&] { verify(Route::e5); });
      route_ = Route::e5;
    }
  }

  std::optional<Placement> placement() const override { return placement_; }

  std::string describe_ports() const { return model_->describe_ports(); }

  std::vector<Path> paths() override {
    std::vector<Path> paths;
    if (route_ != Route::e5) return paths;
    const std::array<std::pair<Route, const char*>, 4> routes{{{Route::public_api, "public"},
                                                               {Route::e5, "e5 synchronous"},
                                                               {Route::e5_async, "e5 asynchronous"},
                                                               {Route::e5_chain, "e5 stream of 2"}}};
    for (const auto& [route, name] : routes) {
      try {
        if (route != Route::public_api) verify(route);
        paths.push_back({name, route == Route::e5_chain ? chain_length : 1,
                         [this, way = route] { model_->predict(way, leave_alone, leave_alone); }});
      } catch (const Error& error) {
        paths.push_back({fmt::format("{} (unavailable: {})", name, error.what()), 0, {}});
      }
    }
    return paths;
  }

 private:
  std::optional<bool> predict(Route route, std::span<const Tensor> inputs, std::span<const Tensor> outputs) {
    return model_->predict(
        route, [&](size_t i, const Tensor& input) { copy(inputs[i].permuted(input_features_[i].axes), input); },
        [&](size_t i, const Tensor& result) { copy(result, outputs[i].permuted(output_features_[i].axes)); });
  }

  /// E5 goes first, on inputs that are new each time: a stream that runs nothing still holds an older answer.
  void verify(Route route) {
    const std::vector<Tensor> input = tensors_for(inputs()), theirs = tensors_for(outputs()),
                              ours = tensors_for(outputs());
    for (int round = 0; round < 2; ++round) {
      for (const Tensor& tensor : input)
        std::generate_n(tensor.floats(), tensor.size(),
                        [&] { return std::uniform_real_distribution<float>()(noise_); });
      predict(route, input, ours);
      predict(Route::public_api, input, theirs);
      for (size_t i = 0; i < ours.size(); ++i) {
        const double error = compare(theirs[i], ours[i]).max_abs;
        if (error > e5_tolerance)
          fail("its output '{}' differs from the public path's by {:.3g}", outputs()[i].name, error);
      }
    }
  }

  void execute(std::span<const Tensor> inputs, std::span<const Tensor> outputs, const AfterStep& after_step) override {
    placement_.bound_directly = predict(route_, inputs, outputs);
    if (after_step) after_step(step_);
  }

  StepInfo step_;
  std::vector<Feature> input_features_, output_features_;
  std::unique_ptr<LoadedModel> model_;
  Route route_ = Route::public_api;
  Placement placement_;
  std::minstd_rand noise_;
};

/// Ports exist only on a live operation, so this makes one from a network of one operator.
std::string e5_report() {
  Graph probe;
  probe.outputs = {probe.add("y", Activate{Activation::relu}, {probe.add_input("x", {1, 8, 8, 8})})};
  try {
    return describe_e5() + CoreMlProgram(probe, Device::neural_engine, true, ignore_progress).describe_ports();
  } catch (const std::exception& error) {
    return fmt::format("{}\n  no ports: {}", describe_e5(), error.what());
  }
}

Backend complete(Backend backend, Device device, bool e5) {
  if (device == Device::gpu) backend.device = "gpu";
  if (device == Device::neural_engine) backend.device = "neural engine";
  backend.hides_layers = true;
  backend.unavailable_reason = [=] { return runtime_unavailable_reason(device, e5); };
  backend.details = [=](bool verbose) -> std::string {
    if (!e5 || !verbose) return "Core ML, float16";
    return runtime_unavailable_reason(device, e5).empty() ? e5_report() : describe_e5();
  };
  backend.compile = [=](const Graph& graph, const CompileOptions& options) {
    return std::make_unique<CoreMlProgram>(graph, device, e5, options.progress);
  };
  // Residual sums end the blocks. More outputs than those would split the work into pieces that the device lacks.
  backend.exposable = [](const Graph& graph) {
    std::vector<ValueId> ends = graph.outputs;
    for (const Node& node : graph.nodes) {
      if (std::holds_alternative<Add>(node.op)) ends.push_back(node.output);
    }
    return ends;
  };
  return backend;
}

}  // namespace

Backend public_backend(Device device) {
  if (device == Device::cpu)
    return complete({.name = "coreml-cpu", .title = "Core ML CPU", .summary = "Core ML on the CPU alone"}, device,
                    false);
  if (device == Device::gpu)
    return complete({.name = "coreml-gpu", .title = "Core ML GPU", .summary = "Core ML on the GPU"}, device, false);
  return complete({.name = "ane", .title = "Neural Engine", .summary = "Core ML on Apple's Neural Engine"}, device,
                  false);
}

Backend e5_backend() {
  return complete({.name = "ane-e5",
                   .title = "Neural Engine (E5, experimental)",
                   .summary = "The Neural Engine through Core ML's private runtime",
                   .caveat = "experimental",
                   .by_name_only = true},
                  Device::neural_engine, true);
}

}  // namespace posescope::coreml
