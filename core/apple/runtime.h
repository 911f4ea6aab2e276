#pragma once

#include <functional>
#include <optional>

#include "base/files.h"
#include "tensor/tensor.h"

// This is all that is asked of Apple's frameworks. runtime.mm and e5.mm provide it, and runtime_absent.cpp stands in
// where they can't be built.
namespace posescope::coreml {

enum class Device { cpu, gpu, neural_engine };

/// Describes a float16 input or output.
struct NamedShape {
  std::string name;
  Shape shape;
};

struct PlannedOperator {
  std::string name;
  Device device;
  double cost;
};

enum class Route { public_api, e5, e5_async, e5_chain };

/// The stream of `Route::e5_chain` has this many operations.
constexpr int chain_length = 2;

/// This function is lent an input or output of the right shape, in its real type and strides. The memory lasts only for
/// the call.
using TensorUser = std::function<void(size_t index, const Tensor& tensor)>;

/// A loaded model has one set of buffers for its whole life, since Core ML encodes its work again whenever one changes.
class LoadedModel {
 public:
  virtual ~LoadedModel() = default;

  /// Returns whether the device worked straight in those buffers, if that can be known.
  virtual std::optional<bool> predict(Route route, const TensorUser& write_input, const TensorUser& read_output) = 0;

  /// Returns the device that Core ML plans for each operator. The list is empty if Core ML gives no plan.
  virtual std::vector<PlannedOperator> plan() = 0;

  /// Describes the ports of the E5 operation, once it has run.
  virtual std::string describe_ports() = 0;
};

std::string runtime_unavailable_reason(Device device, bool e5);
void compile_package(const fs::path& package, const fs::path& compiled);
std::unique_ptr<LoadedModel> load_model(const fs::path& compiled, Device device, const std::vector<NamedShape>& inputs,
                                        const std::vector<NamedShape>& outputs);

/// Returns the E5 classes and their methods on this system.
std::string describe_e5();

}  // namespace posescope::coreml
