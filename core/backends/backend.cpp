#include "backends/backend.h"

#include <algorithm>

#include "backends/coreml/coreml.h"
#include "backends/cpu/cpu.h"
#include "backends/onnxruntime/onnxruntime.h"
#include "backends/openvino/openvino.h"
#include "backends/reference/reference.h"
#include "base/error.h"
#include "base/text.h"

namespace posescope {

std::string caveat_of(const Backend& backend, const Program& program) {
  const std::optional<double> share = program.reduced_share();
  if (!share) {
    std::vector<std::string> caveats{backend.caveat, program.caveat()};
    std::erase(caveats, "");
    return join(caveats, "; ");
  }
  if (*share == 0) return "0% of the work is in reduced precision, so this is the same as cpu";
  // The share is never rounded to 0% or 100% unless it is exactly that.
  return fmt::format("{:.0f}% of the work is in reduced precision",
                     *share < 1 ? std::clamp(100 * *share, 1.0, 99.0) : 100);
}

std::string why_unused(const Backend& backend, const Program& program) {
  if (program.reduced_share() == 0.0) return fmt::format("nothing of this model runs in {}'s precision", backend.name);
  const std::optional<Placement> placed = program.placement();
  if (!placed || !placed->known) return "";
  if ((backend.device == "neural engine" && placed->neural_engine == 0) ||
      (backend.device == "gpu" && placed->gpu == 0))
    return fmt::format("nothing of this model runs on {}'s device", backend.name);
  return "";
}

const std::vector<Backend>& all_backends() {
  static const std::vector<Backend> backends{
      cpu::float32_backend(),
      cpu::bfloat16_backend(),
      cpu::int8_backend(),
      reference_backend(),
      coreml::public_backend(coreml::Device::neural_engine),
      coreml::public_backend(coreml::Device::gpu),
      coreml::public_backend(coreml::Device::cpu),
      coreml::e5_backend(),
      openvino::backend(openvino::Device::cpu),
      openvino::backend(openvino::Device::gpu),
      openvino::backend(openvino::Device::npu),
      onnxruntime::backend(onnxruntime::Provider::cpu),
      onnxruntime::backend(onnxruntime::Provider::coreml),
      onnxruntime::backend(onnxruntime::Provider::cuda),
      cpu::simulator_backend(),
  };
  return backends;
}

bool is_simulated(std::string_view name) {
  const auto backend = std::ranges::find(all_backends(), name, &Backend::name);
  return backend != all_backends().end() && backend->simulated;
}

const Backend& usual_peer() {
  for (const char* name : {"ane", "openvino-npu", "openvino-cpu"}) {
    const Backend& backend = *std::ranges::find(all_backends(), name, &Backend::name);
    if (backend.unavailable_reason().empty()) return backend;
  }
  return find_backend("ane-sim");
}

const Backend& find_backend(std::string_view name) {
  std::vector<std::string> names;
  for (const Backend& backend : all_backends()) {
    names.push_back(backend.name);
    if (backend.name != name) continue;
    if (const std::string why = backend.unavailable_reason(); !why.empty())
      fail("backend {} is unavailable: {}", name, why);
    return backend;
  }
  fail("unknown backend '{}'; the backends are {}", name, join(names, ", "));
}

}  // namespace posescope
