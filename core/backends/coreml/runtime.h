#pragma once

#include <array>

#include "backends/backend.h"
#include "base/files.h"

// All that is asked of Apple's frameworks. runtime.mm and e5.mm provide it; runtime_absent.cpp stands where they can't.
namespace posescope::coreml {

struct Buffers {
  std::vector<NamedTensor> inputs, outputs;  // float16
};

struct PlannedOperator {
  std::string name;
  Device device;
  double cost;
};

enum class Route { public_api, e5, e5_async, e5_chain };

/// The operations in the stream of `Route::e5_chain`.
constexpr int chain_length = 2;

/// Receives an output of the right shape, in its real type and strides. The memory lasts only for the call.
using OutputReader = std::function<void(size_t index, const Tensor& output)>;

class LoadedModel {
 public:
  virtual ~LoadedModel() = default;

  /// Runs on one set of buffers. Returns whether Core ML wrote straight into that set's outputs.
  virtual bool predict(Route route, size_t set, const OutputReader& read) = 0;

  /// Empty before macOS 14.4.
  virtual std::vector<PlannedOperator> plan() = 0;

  /// Of the E5 operation, once it has run.
  virtual std::string describe_ports() = 0;
};

std::string runtime_obstacle(Device device, bool e5);
void compile_package(const fs::path& package, const fs::path& compiled);
std::unique_ptr<LoadedModel> load_model(const fs::path& compiled, Device device, const std::array<Buffers, 2>& buffers);

/// The E5 classes and their methods on this system.
std::string describe_e5();

}  // namespace posescope::coreml
