#pragma once

#include <cerrno>
#include <fmt/format.h>
#include <stdexcept>
#include <system_error>

namespace posescope {

/// `Error` is a failure that is worded for the user, in one line.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A progress callback throws this to stop the job that called it.
struct Cancelled : Error {
  Cancelled() : Error("cancelled") {}
};

template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> message, Args&&... args) {
  throw Error(fmt::format(message, std::forward<Args>(args)...));
}

/// Fails with the system's own words for the error.
[[noreturn]] inline void fail_with_errno(std::string_view subject, int code = errno) {
  fail("{}: {}", subject, std::generic_category().message(code));
}

/// Runs `job`, and puts `subject` (usually a file's name) before the message of any failure.
template <class Job>
decltype(auto) with_context(const std::string& subject, Job&& job) {
  try {
    return job();
  } catch (const Cancelled&) {
    throw;
  } catch (const std::exception& error) {
    fail("{}: {}", subject, error.what());
  }
}

/// Runs `job`, and puts `advice` after the message of any failure.
template <class Job>
decltype(auto) with_hint(const std::string& advice, Job&& job) {
  try {
    return job();
  } catch (const Cancelled&) {
    throw;
  } catch (const std::exception& error) {
    fail("{}. {}", error.what(), advice);
  }
}

}  // namespace posescope
