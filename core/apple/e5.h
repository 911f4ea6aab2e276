#pragma once

#include <optional>

#include "apple/objc.h"

namespace posescope::coreml {

/// `E5Stream` is a stream of the private runtime, borrowed from a model's pool, that runs the model `operations` times
/// per call.
class E5Stream {
 public:
  E5Stream(MLModel* model, int operations);
  E5Stream(const E5Stream&) = delete;
  ~E5Stream();

  /// Both return the output features. The inputs and options must be the same objects every time.
  id run(id inputs, MLPredictionOptions* options);
  id run_async(id inputs, MLPredictionOptions* options);

  /// Tells whether the device works in our own buffers. Returns nothing if this system's ports don't tell.
  std::optional<bool> bound_directly() const;
  std::string describe_ports() const;

 private:
  void reset();

  Object pool_, stream_, operations_;
  bool has_operations_ = false;
};

/// Returns a class that the private runtime needs and this system lacks, or "".
std::string missing_e5_class();

}  // namespace posescope::coreml
