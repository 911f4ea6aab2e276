// OpenVINO reads the graph as the ONNX network that `export` writes.
#include <algorithm>
#include <openvino/core/version.hpp>
#include <openvino/runtime/core.hpp>

#include "backends/openvino/openvino.h"
#include "base/error.h"
#include "base/text.h"
#include "onnx/export/writer.h"

namespace posescope::openvino {
namespace {

ov::Core& core() {
  static ov::Core shared;
  return shared;
}

std::string name_of(Device device) {
  if (device == Device::cpu) return "CPU";
  return device == Device::gpu ? "GPU" : "NPU";
}

/// Asking loads the device's plugin and driver, so it is done once, and only for this device.
template <Device device>
bool is_present() {
  static const bool present = [] {
    try {
      return !core().get_property(name_of(device), ov::available_devices).empty();
    } catch (const ov::Exception&) {  // This is how OpenVINO says that there is no driver.
      return false;
    }
  }();
  return present;
}

ov::AnyMap settings_for(Device device, int threads) {
  ov::AnyMap settings{ov::hint::performance_mode(ov::hint::PerformanceMode::LATENCY)};
  // The GPU must be asked for float16. The NPU has no other precision.
  if (device == Device::gpu) settings.insert(ov::hint::inference_precision(ov::element::f16));
  if (device != Device::cpu) return settings;
  // Left alone, OpenVINO takes bfloat16 where the processor has that, and pins our threads to its cores.
  settings.insert({ov::hint::inference_precision(ov::element::f32), ov::hint::enable_cpu_pinning(false),
                   ov::inference_num_threads(usable_threads(threads))});
  return settings;
}

/// OpenVINO's messages are a trail of source lines, with the cause last.
template <class Job>
auto calling_openvino(const Job& job) {
  try {
    return job();
  } catch (const ov::Exception& error) {
    std::vector<std::string> lines = split(error.what(), '\n');
    std::erase_if(lines, [](const std::string& line) { return line.empty() || line.starts_with("Exception from"); });
    fail("OpenVINO: {}", join(lines, " "));
  }
}

class Compiled final : public Program {
 public:
  Compiled(Device device, const Graph& graph, int threads) : Program(graph), flops_(graph.flops()) {
    const auto model = core().read_model(onnx::serialised(graph), ov::Tensor());
    request_ = core().compile_model(model, name_of(device), settings_for(device, threads)).create_infer_request();
  }

 private:
  void execute(std::span<const Tensor> from, std::span<const Tensor> to, const AfterStep& after_step) override {
    calling_openvino([&] {
      // OpenVINO's own tensors lie where the device can reach them.
      for (size_t i = 0; i < from.size(); ++i)
        copy(from[i], Tensor::view(DType::f32, from[i].shape, request_.get_input_tensor(i).data()));
      request_.infer();
      for (size_t i = 0; i < to.size(); ++i)
        copy(Tensor::view(DType::f32, to[i].shape, request_.get_output_tensor(i).data()), to[i]);
    });
    if (after_step) after_step({"whole network", "openvino", flops_});
  }

  double flops_;
  ov::InferRequest request_;
};

}  // namespace

std::string unavailable_reason(Device device) {
  if (device == Device::cpu || (device == Device::gpu ? is_present<Device::gpu>() : is_present<Device::npu>()))
    return "";
  return fmt::format("OpenVINO finds no Intel {} with a driver", name_of(device));
}

std::string details(Device device, bool verbose) {
  const std::string build = ov::get_openvino_version().buildNumber;
  const char* precision = device == Device::cpu ? "float32" : "float16";
  if (!verbose || !unavailable_reason(device).empty())
    return fmt::format("OpenVINO {}, {}", split(build, '-')[0], precision);
  return fmt::format("OpenVINO {}, {}, on {}", build, precision,
                     calling_openvino([&] { return core().get_property(name_of(device), ov::device::full_name); }));
}

std::unique_ptr<Program> compile(Device device, const Graph& graph, const CompileOptions& options) {
  options.progress("Compiling for OpenVINO", -1);
  return calling_openvino([&] { return std::make_unique<Compiled>(device, graph, options.threads); });
}

}  // namespace posescope::openvino
