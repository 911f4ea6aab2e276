#pragma once

#include <list>
#include <map>
#include <mutex>

#include "inference/lane.h"

namespace posescope {

/// Tells whether the file of its model or detector has changed since it was loaded.
bool is_outdated(const Lane& lane);

/// Loads each model once, and keeps compiled lanes, so that switching back to one is instant. Any thread may use it.
class LaneStore {
 public:
  /// Returns a lane that nobody else uses. It returns to the store when dropped, which must be before the store's end.
  std::shared_ptr<Lane> borrow(const LaneSpec& spec, const Backend& backend, bool can_search, const Parts& parts,
                               const CompileOptions& options);

 private:
  std::shared_ptr<const PoseModel> shared_model(const ModelSpec& spec, const Parts& parts,
                                                const CompileOptions& options);
  std::shared_ptr<Lane> lend(std::unique_ptr<Lane> lane);

  std::mutex mutex_;
  Parts wanted_parts_;  // These were asked for last. An idle lane with others is dropped.

  std::list<std::unique_ptr<Lane>> idle_;                              // The one that was used last comes first.
  std::multimap<std::string, std::weak_ptr<const PoseModel>> models_;  // A model may be loaded with different parts.
};

}  // namespace posescope
