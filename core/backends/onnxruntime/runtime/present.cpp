// ONNX Runtime reads the user's own file where it can, and otherwise the network that `export` writes.
#include <algorithm>
#include <cstring>
#include <onnxruntime_cxx_api.h>

#include "apple/runtime.h"
#include "backends/onnxruntime/onnxruntime.h"
#include "base/error.h"
#include "base/text.h"
#include "onnx/export/writer.h"
#include "onnx/import/file.h"

namespace posescope::onnxruntime {
namespace {

/// This is never destroyed, since a lane's thread may outlast the statics. Failures arrive as exceptions, not in a log.
Ort::Env& environment() {
  static Ort::Env& shared = (new Ort::Env(ORT_LOGGING_LEVEL_FATAL, "posescope"))->DisableTelemetryEvents();
  return shared;
}

template <class Job>
auto calling_the_runtime(const Job& job) {
  try {
    return job();
  } catch (const Ort::Exception& error) {
    fail("ONNX Runtime: {}", join(split(error.what(), '\n'), " "));
  }
}

Ort::Session open_session(Provider provider, const std::string& network, int threads) {
  Ort::Env& shared = environment();  // A provider logs as soon as it is appended.
  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(usable_threads(threads));
  // Threads that spin on after a run would take the cores from the next lane.
  options.AddConfigEntry("session.force_spinning_stop", "1");
  if (provider != Provider::cpu) options.AddConfigEntry("session.record_ep_graph_assignment_info", "1");
  if (provider == Provider::cuda) options.AppendExecutionProvider_CUDA(OrtCUDAProviderOptions());
  // The provider's older format lacks half-pixel resizing, layer norms, GELU and transposed convolutions.
  if (provider == Provider::coreml)
    options.AppendExecutionProvider("CoreML", {{"ModelFormat", "MLProgram"}, {"MLComputeUnits", "CPUAndNeuralEngine"}});
  return {shared, network.data(), network.size(), options};
}

/// An ML Program keeps a network's float32, which the Neural Engine lacks.
DType precision_for(Provider provider) { return provider == Provider::coreml ? DType::f16 : DType::f32; }

std::string split_of([[maybe_unused]] const Ort::Session& session) {
#if ORT_API_VERSION >= 24
  std::vector<Assigned> parts;
  for (const auto& part : session.GetEpGraphAssignmentInfo()) {
    parts.push_back({part.GetEpName()});
    for (const auto& node : part.GetNodes()) parts.back().types.push_back(node.GetOperatorType());
  }
  return describe_split(parts);
#else
  return "only ONNX Runtime 1.24 and later say what they leave to the CPU";
#endif
}

/// `FileOutput` is a tensor of the file that an output holds, with the axes that a model has turned it by, if any.
struct FileOutput {
  std::string name;
  Shape axes{};
};

/// Returns none unless the graph's own file has every output.
std::vector<FileOutput> outputs_in_the_file(const Graph& graph) {
  if (!graph.original) return {};
  const std::map<ValueId, std::string>& names = graph.original->outputs;
  const Uses uses(graph);
  std::vector<FileOutput> outputs;
  for (const ValueId id : graph.outputs) {
    const auto* turn = names.contains(id) ? nullptr : uses.op_of<Transpose>(id);
    const auto name = names.find(turn != nullptr ? uses.producer[id]->inputs[0] : id);
    if (name == names.end()) return {};
    outputs.push_back({name->second, turn != nullptr ? turn->axes : Shape()});
  }
  return outputs;
}

class Compiled final : public Program {
 public:
  /// Runs the graph's own file.
  Compiled(Provider provider, const Graph& graph, const Original& file, int threads)
      : Program(graph),
        flops_(graph.flops()),
        runs_the_file_(true),
        session_(open_session(provider, file.bytes(), threads)) {
    for (size_t i = 0; i < session_.GetInputCount(); ++i) {
      if (input_name(i) == file.input)
        add_input(i, inputs()[0].shape, 0);
      else
        add_selector(i, file.selector);
    }
    for (const FileOutput& output : outputs_in_the_file(graph)) {
      if (!output.axes.empty()) turns_[output_names_.size()] = output.axes;
      output_names_.push_back(output.name);
    }
    run_session();  // ONNX Runtime opens some old files that it then can't run.
  }

  /// Runs the graph's export.
  Compiled(Provider provider, const Graph& graph, int threads, std::string caveat)
      : Program(graph),
        flops_(graph.flops()),
        caveat_(std::move(caveat)),
        session_(open_session(provider, onnx::serialised(graph, precision_for(provider)), threads)) {
    for (size_t i = 0; i < inputs().size(); ++i) add_input(i, inputs()[i].shape, i);
    for (size_t i = 0; i < outputs().size(); ++i)
      output_names_.emplace_back(session_.GetOutputNameAllocated(i, allocator_).get());
  }

  bool emulates_integers() const override { return !runs_the_file_ && Program::emulates_integers(); }
  std::string caveat() const override { return caveat_; }

  void note_the_split() {
    const std::string split = split_of(session_);
    caveat_ += (caveat_.empty() || split.empty() ? "" : "; ") + split;
  }

 private:
  std::string input_name(size_t index) { return session_.GetInputNameAllocated(index, allocator_).get(); }

  /// Makes a tensor of the input's own type, and returns a view of it.
  Tensor make_input(size_t index, const Shape& shape) {
    const Ort::TypeInfo declared = session_.GetInputTypeInfo(index);
    const ONNXTensorElementDataType type = declared.GetTensorTypeAndShapeInfo().GetElementType();
    input_names_.push_back(input_name(index));
    Ort::Value& value = values_.emplace_back(Ort::Value::CreateTensor(allocator_, shape.data(), shape.size(), type));
    const Tensor view = Tensor::view(onnx::element_type(type), shape, value.GetTensorMutableRawData());
    std::memset(value.GetTensorMutableRawData(), 0, view.bytes().size());
    return view;
  }

  void add_input(size_t index, const Shape& shape, size_t port) { targets_[port] = make_input(index, shape); }

  void add_selector(size_t index, int64_t selector) {
    const Ort::TypeInfo declared = session_.GetInputTypeInfo(index);
    const Shape single(declared.GetTensorTypeAndShapeInfo().GetDimensionsCount(), 1);
    copy(Tensor::view(DType::i64, single, &selector), make_input(index, single));
  }

  std::vector<Ort::Value> run_session() {
    const auto pointers = [](const std::vector<std::string>& names) {
      std::vector<const char*> all;
      for (const std::string& name : names) all.push_back(name.c_str());
      return all;
    };
    return session_.Run(Ort::RunOptions(nullptr), pointers(input_names_).data(), values_.data(), values_.size(),
                        pointers(output_names_).data(), output_names_.size());
  }

  void execute(std::span<const Tensor> from, std::span<const Tensor> to, const AfterStep& after_step) override {
    for (const auto& [port, target] : targets_) copy(from[port], target);
    calling_the_runtime([&] {
      const std::vector<Ort::Value> results = run_session();
      for (size_t i = 0; i < to.size(); ++i) {
        const Ort::TensorTypeAndShapeInfo given = results[i].GetTensorTypeAndShapeInfo();
        Tensor result =
            Tensor::view(onnx::element_type(given.GetElementType()), given.GetShape(), results[i].GetTensorRawData());
        if (turns_.contains(i) && turns_.at(i).size() == result.shape.size()) result = result.permuted(turns_.at(i));
        if (result.shape != to[i].shape) {
          fail("ONNX Runtime gives '{}' the shape {}, but posescope's import has {}", output_names_[i],
               to_string(result.shape), to_string(to[i].shape));
        }
        copy(result, to[i]);
      }
    });
    if (after_step) after_step({"whole network", "onnxruntime", flops_});
  }

  double flops_;
  bool runs_the_file_ = false;
  std::string caveat_;
  Ort::Session session_;
  Ort::AllocatorWithDefaultOptions allocator_;
  std::vector<std::string> input_names_, output_names_;
  std::vector<Ort::Value> values_;
  std::map<size_t, Tensor> targets_;  // Each of the program's inputs is copied into one of the values.
  std::map<size_t, Shape> turns_;     // These outputs are transposed on their way out.
};

std::unique_ptr<Compiled> file_or_export(Provider provider, const Graph& graph, int threads) {
  std::string caveat = "runs posescope's ONNX export of the model";
  if (!outputs_in_the_file(graph).empty() && (precision_for(provider) == DType::f32 || graph.original->has_float16)) {
    try {
      return std::make_unique<Compiled>(provider, graph, *graph.original, threads);
    } catch (const Ort::Exception& error) {
      caveat += fmt::format(", since it refused the file itself: {:.200}", split(error.what(), '\n')[0]);
    }
  }
  return std::make_unique<Compiled>(provider, graph, threads, caveat);
}

}  // namespace

std::string unavailable_reason(Provider provider) {
  if (provider == Provider::cpu) return "";
  const std::string name = provider == Provider::coreml ? "CoreML" : "CUDA";
  if (std::ranges::count(Ort::GetAvailableProviders(), name + "ExecutionProvider") == 0)
    return fmt::format("this ONNX Runtime was built without its {} provider", name);
  return provider == Provider::coreml ? coreml::runtime_unavailable_reason(coreml::Device::neural_engine, false) : "";
}

std::string details(bool verbose) {
  const std::string version = fmt::format("ONNX Runtime {}", OrtGetApiBase()->GetVersionString());
  return verbose ? version + ", with " + join(Ort::GetAvailableProviders(), ", ") : version;
}

std::unique_ptr<Program> compile(Provider provider, const Graph& graph, const CompileOptions& options) {
  options.progress("Compiling for ONNX Runtime", -1);
  return calling_the_runtime([&] {
    std::unique_ptr<Compiled> program = file_or_export(provider, graph, options.threads);
    if (provider != Provider::cpu) program->note_the_split();
    return program;
  });
}

}  // namespace posescope::onnxruntime
