#pragma once

#include "inference/engine.h"

namespace posescope {

/// Gives one lane's people the hints of depth that a body's fit needs. A model with `world` points has its own. For any
/// other, the built-in network looks at each person a few times a second.
class DepthHints {
 public:
  /// Frames may come forwards or backwards.
  void add(Result& result, Engine& engine, const CancelToken& cancel);

 private:
  struct Look {
    int64_t frame;
    double time;
  };

  bool is_due(int id, const Frame& frame);

  std::unique_ptr<Lane> lane_;  // This is null until it is needed.
  std::map<int, Look> looks_;   // Each id was last looked at then.
};

}  // namespace posescope
