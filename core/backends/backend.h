#pragma once

#include <functional>
#include <optional>

#include "backends/thread_pool.h"
#include "base/callbacks.h"
#include "base/files.h"
#include "base/machine.h"
#include "base/mapped_file.h"
#include "graph/graph.h"

namespace posescope {

/// One part of a run: an operator, or several fused.
struct StepInfo {
  std::string name;  // of the tensor it gives
  std::string kind;
  double flops = 0;
};

/// Called after each step. Timers hook in here, and so does yielding the device.
using AfterStep = std::function<void(const StepInfo&)>;

/// Where Core ML put a program's work.
struct Placement {
  bool known = false;
  double neural_engine = 0, gpu = 0, cpu = 0;  // shares of the estimated cost
  std::vector<std::string> fallbacks;          // operators that are not on the device asked for
  std::optional<bool> bound_directly;          // the last run worked in our own buffers; nothing if that can't be known
};

/// A compiled graph. One run at a time.
class Program {
 public:
  explicit Program(const Graph& graph)
      : inputs_(graph.ports(Direction::input)),
        outputs_(graph.ports(Direction::output)),
        files_(graph.mapped_files()) {}
  virtual ~Program() = default;

  const std::vector<Port>& inputs() const { return inputs_; }
  const std::vector<Port>& outputs() const { return outputs_; }

  void run(std::span<const Tensor> inputs, std::span<const Tensor> outputs, const AfterStep& after_step = {}) {
    check(inputs_, inputs);
    check(outputs_, outputs);
    execute(inputs, outputs, after_step);
    for (const auto& file : files_) require_unchanged(file);
  }

  /// Runs into new tensors.
  std::vector<Tensor> run(std::span<const Tensor> inputs) {
    std::vector<Tensor> outputs = tensors_for(outputs_);
    run(inputs, outputs);
    return outputs;
  }

  /// Nothing where the backend decides that itself.
  virtual std::optional<Placement> placement() const { return std::nullopt; }

  /// For a backend that runs some layers in a cheaper number format: their share of the arithmetic.
  virtual std::optional<double> reduced_share() const { return std::nullopt; }

  /// For a float16 backend that shows every layer: the first whose result in the last run was not finite, or "".
  virtual std::string overflowed_layer() const { return ""; }

  /// Other ways to call the same network on the last run's input, for `bench` to compare.
  struct Path {
    std::string name;
    int passes;  // through the network, per call
    std::function<void()> call;
  };
  virtual std::vector<Path> paths() { return {}; }

 private:
  virtual void execute(std::span<const Tensor> inputs, std::span<const Tensor> outputs,
                       const AfterStep& after_step) = 0;

  std::vector<Port> inputs_, outputs_;
  std::vector<std::shared_ptr<const void>> files_;  // weights may be read from them in any run
};

struct CompileOptions {
  int threads = 1;
  Progress progress = ignore_progress;

  /// Programs that run in turn may share one, so that its threads stay awake from one to the next.
  std::shared_ptr<ThreadPool> pool{};
};

struct Backend {
  std::string name;   // on the command line
  std::string title;  // in the window
  std::string summary;
  std::string device = "cpu";  // backends that name the same one take turns on it
  std::string caveat{};        // goes wherever the backend's time is shown
  bool simulated = false;      // so its time says nothing of the device
  bool by_name_only = false;   // never picked for the user

  /// Why it can't run here, or "".
  std::function<std::string()> unavailable_reason = [] { return std::string(); };

  /// The kernels or the runtime in use; with `verbose`, all that a bug report needs.
  std::function<std::string(bool verbose)> details{};

  std::function<std::unique_ptr<Program>(const Graph&, const CompileOptions&)> compile{};

  /// The values that can be made outputs without changing how the rest is computed.
  std::function<std::vector<ValueId>(const Graph&)> exposable{};
};

/// What must be said wherever this program's time or error is shown, or "".
std::string caveat_of(const Backend& backend, const Program& program);

/// Why a check of this backend would say nothing of it, since the program does none of its work that way; or "".
std::string why_unused(const Backend& backend, const Program& program);

const std::vector<Backend>& all_backends();

/// What is best shown beside `cpu` here: a neural processor, or else another runtime, or else a simulation.
const Backend& usual_peer();

/// Fails with the valid names, or with the reason why the backend can't run here.
const Backend& find_backend(std::string_view name);

}  // namespace posescope
