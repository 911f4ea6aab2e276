#pragma once

#include "commands.h"
#include "inference/pipeline.h"
#include "run/plan.h"
#include "run/sightings.h"

namespace posescope::app {

/// The open outputs of one source. Those that look ahead are converted from a result file afterwards.
struct Outlets {
  /// Only a file that is written as the frames come `may_be_followed`.
  Outlets(const RunOptions& options, const std::vector<Format>& formats, const Task& task, Pipeline& pipeline,
          const Header& header, bool may_be_followed);

  std::span<const std::unique_ptr<Writer>> numbers() const { return std::span(writers).first(first_picture); }
  std::span<const std::unique_ptr<Writer>> pictures() const { return std::span(writers).subspan(first_picture); }

  Writers writers;
  size_t first_picture = 0;              // The writers from here on need each frame's picture.
  const Sightings* sightings = nullptr;  // This is one of the writers.
  std::vector<Output> later;
};

}  // namespace posescope::app
