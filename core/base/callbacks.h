#pragma once

#include <chrono>
#include <functional>
#include <string>

namespace posescope {

/// A clock gives the seconds since any fixed moment. Tests pass their own.
using Clock = std::function<double()>;

inline double steady_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// This is told what a long job is doing and how far it is (0 to 1, or negative if unknown). It may throw `Cancelled`.
using Progress = std::function<void(const std::string& activity, double fraction)>;

inline void ignore_progress(const std::string& /*activity*/, double /*fraction*/) {}

/// This is told of a fault that the job survives.
using Warn = std::function<void(const std::string& message)>;
inline void ignore_warning(const std::string& /*message*/) {}

}  // namespace posescope
