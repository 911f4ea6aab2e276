#pragma once

#include "commands.h"
#include "evaluation/evaluation.h"

namespace posescope::app {

/// Saves the chart and the worst pictures, if they are asked for.
class EvalPictures {
 public:
  /// Fails now, rather than after the scoring, on a name that can't be written.
  EvalPictures(const EvalOptions& options, const Labels& labels);

  void save(const Evaluation& evaluation, const std::string& basis);

 private:
  const EvalOptions& options_;
  std::optional<OutputFile> chart_;
};

}  // namespace posescope::app
