#include "live/jobs.h"

#include <utility>

namespace posescope {

Jobs::~Jobs() {
  for (Job& job : jobs_) job.cancel.cancel();
  for (const Job& job : jobs_) job.done.wait();
}

CancelToken Jobs::start(Work work, Failed failed) {
  std::erase_if(jobs_,
                [](const Job& job) { return job.done.wait_for(std::chrono::seconds(0)) == std::future_status::ready; });
  const CancelToken cancel;
  auto run = [cancel, work = std::move(work), failed = std::move(failed)]() mutable {
    try {
      std::exchange(work, {})(cancel);  // The work is moved out, so that what it holds is freed when it ends.
    } catch (const std::exception& error) {
      failed(error.what(), cancel);
    }
  };
  jobs_.push_back({cancel, std::async(std::launch::async, std::move(run))});
  return cancel;
}

}  // namespace posescope
