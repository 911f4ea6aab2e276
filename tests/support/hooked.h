#pragma once

#include "backends/backend.h"

namespace posescope::test {

/// Calls a hook before each run.
struct Hooked final : Program {
  using Hook = std::function<void(const AfterStep&)>;

  Hooked(const Graph& graph, std::unique_ptr<Program> real, Hook hook)
      : Program(graph), real(std::move(real)), hook(std::move(hook)) {}

  void execute(std::span<const Tensor> inputs, std::span<const Tensor> outputs, const AfterStep& after_step) override {
    hook(after_step);
    real->run(inputs, outputs, after_step);
  }

  std::unique_ptr<Program> real;
  Hook hook;
};

}  // namespace posescope::test
