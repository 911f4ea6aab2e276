#include "backends/cpu/cpu.h"

#include <cstdio>

#include "base/error.h"
#include "base/text.h"
#include "graph/float16.h"
#include "tensor/compare.h"

namespace posescope::cpu {
namespace {

bool is_reduced_linear(const Workspace& space, const Group& group) {
  return space.kernels.reduced && is_wide_linear(space.graph, group) && !suits_bands(space, group);
}

bool is_reduced(const Workspace& space, const Group& group) {
  return group.other != nullptr ? attends_in_bf16(space, *group.other)
                                : suits_bands(space, group) || is_reduced_linear(space, group);
}

Step make_step(Workspace& space, const Group& group, const Group* previous) {
  if (group.other != nullptr) return operator_step(space, group);
  if (group.depthwise != nullptr) return separable_step(space, group);
  if (group.project == nullptr) return rounding_step(space, group);
  if (suits_bands(space, group)) return band_convolution_step(space, group);
  if (is_reduced_linear(space, group)) {
    // Queries, keys and values come from one input.
    return reduced_step(
        space, group, previous != nullptr && is_reduced_linear(space, *previous) && previous->input() == group.input());
  }
  if (space.kernels.blas != nullptr && is_wide_linear(space.graph, group)) return blas_step(space, group);
  if (suits_winograd(space, group)) return winograd_step(space, group);
  return convolution_step(space, group);
}

StepInfo describe(const Workspace& space, const Group& group) {
  const Graph& graph = space.graph;
  StepInfo step{graph.values[group.output()].name, "", 0, is_reduced(space, group)};
  std::vector<std::string> kinds;
  for (const Node* node : group.nodes()) {
    kinds.emplace_back(node == group.depthwise ? "depthwise" : name_of(node->op));
    if (step.reduced && graph.flops(*node) > 0)
      kinds.back() += space.precision == Precision::int8 && node != group.other ? "_int8" : "_bf16";
    step.flops += graph.flops(*node);
  }
  step.kind = join(kinds, "+");
  return step;
}

class CpuProgram final : public Program {
 public:
  CpuProgram(const Graph& graph, const Kernels& kernels, Precision precision, const CompileOptions& options,
             const Workspace* original = nullptr)
      : Program(graph),
        graph_(prepare(precision == Precision::float16 ? guard_float16(graph) : graph)),
        orders_(absorb_transposes(graph_)),
        groups_(fuse(graph_, precision)),
        pool_(options.pool ? options.pool : std::make_shared<ThreadPool>(options.threads)),
        space_(graph_, lay_out(graph_, groups_), kernels, precision, *pool_, original) {
    for (const Group& group : groups_) {
      options.progress("Packing weights", static_cast<double>(steps_.size()) / static_cast<double>(groups_.size()));
      steps_.push_back(make_step(space_, group, steps_.empty() ? nullptr : &groups_[steps_.size() - 1]));
      infos_.push_back(describe(space_, group));
      for (const Node* node : group.nodes()) {
        for (const ValueId id : node->inputs) release_pages(graph_.values[id].constant);
      }
    }
    space_.finish_planning();
    if (space_.half()) watch_for_overflow();
    for (const ValueId id : graph_.inputs) inputs_.push_back(space_.tensor(id));
    for (size_t i = 0; i < inputs_.size(); ++i)
      given_.push_back(Tensor::view(DType::f32, graph.shape(graph.inputs[i]), nullptr).permuted(orders_[i]));
    for (const ValueId id : graph_.outputs) outputs_.push_back(space_.tensor(id));
  }

  std::optional<double> reduced_share() const override {
    if (!space_.kernels.reduced) return std::nullopt;
    double reduced = 0;
    for (const StepInfo& step : infos_) reduced += step.reduced ? step.flops : 0;
    return reduced > 0 ? reduced / graph_.flops() : 0;
  }

  std::unique_ptr<Program> twin(const Graph& graph) const override {
    return std::make_unique<CpuProgram>(graph, space_.kernels, space_.precision, CompileOptions(), &space_);
  }

  bool emulates_integers() const override {
    return Program::emulates_integers() && !(space_.precision == Precision::int8 && reduced_share() >= 0.5);
  }

  std::string overflowed_layer() const override { return overflowed_ ? infos_[*overflowed_].name : ""; }

 private:
  /// An infinity need not reach the outputs: a division by it gives zeros.
  void watch_for_overflow() {
    const std::vector<bool> tolerant = tolerates_infinity(graph_);
    for (size_t i = 0; i < steps_.size(); ++i) {
      const ValueId id = groups_[i].output();
      if (tolerant[id]) continue;
      steps_[i] = [this, i, step = std::move(steps_[i]), result = space_.tensor(id)] {
        step();
        if (!overflowed_ && !all_finite(result)) overflowed_ = i;
      };
    }
  }

  void execute(std::span<const Tensor> inputs, std::span<const Tensor> outputs, const AfterStep& after_step) override {
    overflowed_.reset();
    for (size_t i = 0; i < inputs.size(); ++i) {
      given_[i].data = inputs[i].data;
      transfer(space_, given_[i], inputs_[i]);
      if (space_.half())
        space_.kernels.epilogue(inputs_[i].floats(), inputs_[i].floats(), inputs_[i].size(), {.half = true});
    }
    for (size_t i = 0; i < steps_.size(); ++i) {
      steps_[i]();
      if (after_step) after_step(infos_[i]);
    }
    for (size_t i = 0; i < outputs.size(); ++i) transfer(space_, outputs_[i], outputs[i]);
  }

  Graph graph_;
  std::vector<Shape> orders_;  // This is the order of each input's axes.
  std::vector<Group> groups_;
  std::shared_ptr<ThreadPool> pool_;
  Workspace space_;
  std::vector<Step> steps_;
  std::vector<StepInfo> infos_;
  // These are the caller's inputs in that order. They are made here, since a run never allocates.
  std::vector<Tensor> given_;
  std::vector<Tensor> inputs_, outputs_;
  std::optional<size_t> overflowed_;  // This is the first step whose result was not finite in the last run.
};

/// Holds the best kernel set that passes its self-check.
struct Choice {
  std::optional<Kernels> kernels;
  std::string failures;
};

template <Precision precision>
const Choice& choice() {
  static const Choice chosen = [] {
    Choice result;
    for (const Kernels& kernels : executable_kernels(precision)) {
      if (kernels.reduced && !kernels.reduced->gains) continue;
      const std::string fault = self_check(kernels, precision);
      if (fault.empty()) return Choice{kernels, result.failures};
      const std::string report = fmt::format("the {} kernels failed their self-check ({})", kernels.name, fault);
      fmt::print(stderr, "posescope: warning: {}, and are not used\n", report);
      result.failures += "; " + report;
    }
    return result;
  }();
  return chosen;
}

template <Precision precision>
Backend complete(Backend backend) {
  backend.unavailable_reason = [] {
    return choice<precision>().kernels
               ? ""
               : "this processor has no instructions that make it faster" + choice<precision>().failures;
  };
  backend.details = [](bool) {
    const Choice& chosen = choice<precision>();
    return fmt::format("{} kernels{}", chosen.kernels ? chosen.kernels->name : "no", chosen.failures);
  };
  backend.compile = [](const Graph& graph, const CompileOptions& options) {
    return compile(graph, choice<precision>().kernels.value(), precision,
                   {usable_threads(options.threads), options.progress, options.pool});
  };
  backend.exposable = [](const Graph& graph) {
    const Graph prepared = prepare(graph);
    std::vector<ValueId> stored;
    for (const Group& group : fuse(prepared, precision)) {
      if (group.output() < graph.values.size()) stored.push_back(group.output());
    }
    return stored;
  };
  return backend;
}

}  // namespace

std::unique_ptr<Program> compile(const Graph& graph, const Kernels& kernels, Precision precision,
                                 const CompileOptions& options) {
  return std::make_unique<CpuProgram>(graph, kernels, precision, options);
}

Backend float32_backend() {
  return complete<Precision::float32>({.name = "cpu", .title = "CPU", .summary = "Tuned float32"});
}

Backend bfloat16_backend() {
  return complete<Precision::bfloat16>(
      {.name = "cpu-bf16",
       .title = "CPU bfloat16",
       .summary = "Dense convolutions, wide linear layers and attention in bfloat16: faster and nearly as exact",
       .by_name_only = true});
}

Backend int8_backend() {
  return complete<Precision::int8>(
      {.name = "cpu-int8",
       .title = "CPU int8",
       .summary = "Dense convolutions and wide linear layers in 8 bits: faster and less exact",
       .by_name_only = true});
}

Backend simulator_backend() {
  return complete<Precision::float16>({.name = "ane-sim",
                                       .title = "Neural Engine (simulated)",
                                       .summary = "The CPU, rounding to float16 as the Neural Engine roughly does",
                                       .caveat = "simulated: not the Neural Engine's speed",
                                       .simulated = true});
}

}  // namespace posescope::cpu
