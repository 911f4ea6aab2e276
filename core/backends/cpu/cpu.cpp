#include "backends/cpu/cpu.h"

#include <cstdio>

#include "base/error.h"
#include "base/text.h"

namespace posescope::cpu {
namespace {

/// Smaller layers gain too little from another number format or library to pay for the detour.
bool is_wide_linear(const Graph& graph, const Group& group) {
  if (group.project == nullptr || group.depthwise != nullptr) return false;
  const Shape& w = graph.shape(group.project->inputs[1]);
  return is_pointwise(graph, *group.project) && w[3] % block_inputs == 0 && w[0] >= 256;
}

Step make_step(Workspace& space, const Group& group) {
  if (group.other != nullptr) return operator_step(space, group);
  if (group.depthwise != nullptr) return separable_step(space, group);
  if (is_wide_linear(space.graph, group)) {
    if (space.kernels.reduced) return reduced_step(space, group);
    if (space.kernels.blas != nullptr) return blas_step(space, group);
  }
  return convolution_step(space, group);
}

StepInfo describe(const Workspace& space, const Group& group) {
  const Graph& graph = space.graph;
  const bool reduced = space.kernels.reduced && is_wide_linear(graph, group);
  const std::string_view reduced_name = space.precision == Precision::int8 ? "conv_int8" : "conv_bf16";
  StepInfo step{graph.values[group.output()].name, "", 0};
  std::vector<std::string> kinds;
  for (const Node* node : group.nodes()) {
    kinds.emplace_back(node == group.depthwise            ? "depthwise"
                       : node == group.project && reduced ? reduced_name
                                                          : name_of(node->op));
    step.flops += graph.flops(*node);
  }
  step.kind = join(kinds, "+");
  return step;
}

class CpuProgram final : public Program {
 public:
  CpuProgram(const Graph& graph, const Kernels& kernels, Precision precision, const CompileOptions& options)
      : Program(graph),
        graph_(prepare(graph)),
        orders_(absorb_transposes(graph_)),
        groups_(fuse(graph_)),
        pool_(options.pool ? options.pool : std::make_shared<ThreadPool>(options.threads)),
        space_(graph_, lay_out(graph_, groups_), kernels, precision, *pool_) {
    for (const Group& group : groups_) {
      options.progress("Packing weights", static_cast<double>(steps_.size()) / static_cast<double>(groups_.size()));
      steps_.push_back(make_step(space_, group));
      infos_.push_back(describe(space_, group));
      for (const Node* node : group.nodes()) {
        for (const ValueId id : node->inputs) release_pages(graph_.values[id].constant);
      }
    }
    space_.finish_planning();
    for (const ValueId id : graph_.inputs) inputs_.push_back(space_.tensor(id));
    given_ = inputs_;
    for (const ValueId id : graph_.outputs) outputs_.push_back(space_.tensor(id));
  }

  std::optional<double> reduced_share() const override {
    if (!space_.kernels.reduced) return std::nullopt;
    double reduced = 0;
    for (const Group& group : groups_) reduced += is_wide_linear(graph_, group) ? graph_.flops(*group.project) : 0;
    return reduced > 0 ? reduced / graph_.flops() : 0;
  }

 private:
  void execute(std::span<const Tensor> inputs, std::span<const Tensor> outputs, const AfterStep& after_step) override {
    for (size_t i = 0; i < inputs.size(); ++i) {
      Tensor& given = given_[i];  // a view that is only rewritten, since a run never allocates
      given.type = inputs[i].type;
      given.data = inputs[i].data;
      for (size_t axis = 0; axis < given.shape.size(); ++axis)
        given.strides[axis] = inputs[i].strides[orders_[i][axis]];
      transfer(space_, given, inputs_[i]);
      if (space_.half())
        space_.kernels.finish(inputs_[i].floats(), inputs_[i].floats(), inputs_[i].size(), {.half = true});
    }
    for (size_t i = 0; i < steps_.size(); ++i) {
      steps_[i]();
      if (after_step) after_step(infos_[i]);
    }
    for (size_t i = 0; i < outputs.size(); ++i) transfer(space_, outputs_[i], outputs[i]);
  }

  Graph graph_;
  std::vector<Shape> orders_;  // of each input's axes
  std::vector<Group> groups_;
  std::shared_ptr<ThreadPool> pool_;
  Workspace space_;
  std::vector<Step> steps_;
  std::vector<StepInfo> infos_;
  std::vector<Tensor> given_, inputs_, outputs_;
};

/// The best kernel set that passes its check.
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
  backend.obstacle = [] {
    return choice<precision>().kernels
               ? ""
               : "this processor has no instructions that make it faster" + choice<precision>().failures;
  };
  backend.details = [](bool) {
    const Choice& chosen = choice<precision>();
    return fmt::format("{} kernels{}", chosen.kernels ? chosen.kernels->name : "no", chosen.failures);
  };
  backend.compile = [](const Graph& graph, const CompileOptions& options) {
    // Threads beyond the cores would only take turns, and split the work into worse pieces.
    return compile(graph, choice<precision>().kernels.value(), precision,
                   {std::min(options.threads, available_cores()), options.progress, options.pool});
  };
  backend.exposable = [](const Graph& graph) {
    const Graph prepared = prepare(graph);
    std::vector<ValueId> stored;
    for (const Group& group : fuse(prepared)) {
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
       .summary = "Wide linear layers in bfloat16: faster and nearly as exact for transformers",
       .by_name_only = true});
}

Backend int8_backend() {
  return complete<Precision::int8>({.name = "cpu-int8",
                                    .title = "CPU int8",
                                    .summary = "Wide linear layers in 8 bits: faster and less exact for transformers",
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
