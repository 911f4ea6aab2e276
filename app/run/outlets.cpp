#include "run/outlets.h"

#include "offline/tensor_dump.h"

namespace posescope::app {

Outlets::Outlets(const RunOptions& options, const std::vector<Format>& formats, const Task& task, Pipeline& pipeline,
                 const Header& header, bool may_be_followed) {
  std::vector<Output> direct;
  for (const Output& output : task.outputs) (format_of(output, formats).looks_ahead ? later : direct).push_back(output);
  const auto is_numbers = [&](const Output& output) { return !format_of(output, formats).draws; };
  first_picture = std::stable_partition(direct.begin(), direct.end(), is_numbers) - direct.begin();
  Header excerpt_header = options.excerpt.of(header);
  excerpt_header.may_be_followed = may_be_followed;
  writers = open_writers(direct, formats, excerpt_header);
  if (!task.dump.empty())
    writers.push_back(open_tensor_dump(task.dump, options.tensor, pipeline.lane(0), options.engine.threads));
  auto counter = std::make_unique<Sightings>(header);
  sightings = counter.get();
  writers.insert(writers.begin(), std::move(counter));
  ++first_picture;
}

}  // namespace posescope::app
