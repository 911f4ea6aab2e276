#pragma once

#include <functional>
#include <optional>

#include "backends/thread_pool.h"
#include "base/callbacks.h"
#include "base/files.h"
#include "base/machine.h"
#include "base/mapped_file.h"
#include "graph/rewrites.h"

namespace posescope {

/// `StepInfo` is one part of a run: an operator, or several fused.
struct StepInfo {
  std::string name;  // A step is named after the tensor that it gives.
  std::string kind;
  double flops = 0;
  bool reduced = false;  // It runs in a cheaper number format than most of its program.
  bool finished = true;  // A long step also reports on its way, so that the device can be yielded.
};

/// A program calls this after each step. Timers hook in here, and so does yielding the device.
using AfterStep = std::function<void(const StepInfo&)>;

/// Holds where Core ML plans to put a program's work. If its compilation for a device fails, it runs elsewhere unseen.
struct Placement {
  bool known = false;
  double neural_engine = 0, gpu = 0, cpu = 0;  // These are shares of the estimated cost.
  std::vector<std::string> fallbacks;          // These operators are not on the device that was asked for.

  /// This tells whether the last run worked in our own buffers, if that can be known.
  std::optional<bool> bound_directly;
};

/// A program is a compiled graph. It does one run at a time.
class Program {
 public:
  explicit Program(const Graph& graph)
      : inputs_(graph.ports(Direction::input)),
        outputs_(graph.ports(Direction::output)),
        files_(graph.mapped_files()),
        rounds_(rounds(graph)) {}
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

  /// Returns where the work is planned to run, for a backend that can tell.
  virtual std::optional<Placement> placement() const { return std::nullopt; }

  /// Returns the share of the arithmetic that runs in a cheaper number format, for a backend that has one.
  virtual std::optional<double> reduced_share() const { return std::nullopt; }

  /// Tells whether it works out a quantized file's results in floating point, so that its time is not that file's.
  virtual bool emulates_integers() const { return rounds_; }

  /// Returns what must be said of this program beside its backend's caveat, or "".
  virtual std::string caveat() const { return ""; }

  /// Returns the first layer whose result was not finite in the last run, or "". Only a float16 backend that shows
  /// every layer can tell.
  virtual std::string overflowed_layer() const { return ""; }

  /// Returns a program of the same graph for one thread, or null if the backend has none. The twin shares the weights
  /// of this one, which must outlive it. Both can run at once.
  virtual std::unique_ptr<Program> twin(const Graph& /*graph*/) const { return nullptr; }

  /// A path is another way to call the same network on the last run's input, for `bench` to compare.
  struct Path {
    std::string name;
    int passes;  // Each call passes through the network this many times.
    std::function<void()> call;
  };
  virtual std::vector<Path> paths() { return {}; }

 private:
  virtual void execute(std::span<const Tensor> inputs, std::span<const Tensor> outputs,
                       const AfterStep& after_step) = 0;

  std::vector<Port> inputs_, outputs_;
  std::vector<std::shared_ptr<const void>> files_;  // Weights may be read from these mapped files in any run.
  bool rounds_;
};

struct CompileOptions {
  int threads = 1;
  Progress progress = ignore_progress;

  /// Programs that run in turn may share one, so that its threads stay awake from one to the next.
  std::shared_ptr<ThreadPool> pool{};
};

struct Backend {
  std::string name;   // The command line takes this name.
  std::string title;  // The window shows this title.
  std::string summary;
  std::string device = "cpu";  // Backends that name the same device take turns on it.
  std::string caveat{};        // This is shown wherever the backend's time is.
  bool simulated = false;      // A simulated backend's time says nothing of the device.
  bool by_name_only = false;   // Such a backend is never picked for the user.
  bool hides_layers = false;   // A fault inside may show only as low scores, so a lane tries the known picture there.

  /// Returns why the backend can't run here, or "".
  std::function<std::string()> unavailable_reason = [] { return std::string(); };

  /// Names the kernels or the runtime in use. With `verbose`, it adds all that a bug report needs.
  std::function<std::string(bool verbose)> details{};

  std::function<std::unique_ptr<Program>(const Graph&, const CompileOptions&)> compile{};

  /// Returns the values that can be made outputs without changing how the rest is computed.
  std::function<std::vector<ValueId>(const Graph&)> exposable{};
};

/// Returns what must be said wherever this program's time or error is shown, or "".
std::string caveat_of(const Backend& backend, const Program& program);

/// Returns why a check of this backend would say nothing of it, since the program does none of its work that way; or
/// "".
std::string why_unused(const Backend& backend, const Program& program);

const std::vector<Backend>& all_backends();

/// Tells whether the backend of this name is a simulation. Saved results may name one that is unknown here.
bool is_simulated(std::string_view name);

/// Returns what is best shown beside `cpu` here: a neural processor, or else another runtime, or else a simulation.
const Backend& usual_peer();

/// Fails with the valid names, or with the reason why the backend can't run here.
const Backend& find_backend(std::string_view name);

}  // namespace posescope
