#pragma once

#include <mutex>
#include <unistd.h>

#include "base/callbacks.h"
#include "base/error.h"
#include "posescope/posescope.h"
#include "tensor/tensor.h"

// These are the checks that both public classes make on what other programs give them.
namespace posescope::api {

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> message, Args&&... args) {
  throw std::invalid_argument(fmt::format(message, std::forward<Args>(args)...));
}

/// Runs `check`, and reports its failure as a wrong argument.
template <class Check>
decltype(auto) as_argument(Check&& check) {
  try {
    return check();
  } catch (const Error& error) {
    throw std::invalid_argument(error.what());
  }
}

/// Returns a view of the caller's memory.
Tensor tensor_of(const ArrayView& array);

int threads_of(const Options& options);

/// Runs `load`, and tells the caller of its progress. Whatever they throw to stop it reaches them as it was.
void load_with_progress(const Options& options, const std::function<void(const Progress&)>& load);

/// Lets one call in at a time. It refuses a process that was forked, since the engine's threads stayed in the parent.
class CallGuard {
 public:
  std::unique_lock<std::mutex> enter();
  bool is_forked() const { return getpid() != process_; }

 private:
  std::mutex mutex_;
  const pid_t process_ = getpid();
};

/// A forked process can't join its parent's threads, so there a state is left as it is.
template <class State>
void drop(std::unique_ptr<State>& state) {
  if (state && state->guard.is_forked()) static_cast<void>(state.release());
  state.reset();
}

}  // namespace posescope::api
