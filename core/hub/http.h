#pragma once

#include <functional>
#include <map>
#include <string>

#include "base/error.h"

namespace posescope {

struct Response {
  long status = 0;
  std::map<std::string, std::string> headers;  // The names are in lower case.
  std::string redirect;                        // This is an absolute URL, or "".

  std::string header(const std::string& name) const { return headers.contains(name) ? headers.at(name) : ""; }
};

struct Request {
  std::string url, token;
  int64_t from = 0;  // This is the first byte wanted.

  /// Receives the body of a successful response. Without it, only the headers are asked for.
  std::function<void(const Response&, std::string_view bytes)> receive;

  /// This is called several times a second, even on a stalled connection. It may throw to cancel.
  std::function<void()> tick;
};

/// `PassingFault` is a failure that the next try may not meet.
struct PassingFault : Error {
  PassingFault(const std::string& message, bool connected, double wait_seconds = 0)
      : Error(message), connected(connected), wait_seconds(wait_seconds) {}

  bool connected;       // This is false if the server was never reached.
  double wait_seconds;  // The server asks for this wait.
};

/// Sends one request. Redirects are left to the caller, who knows which hosts may see the token.
Response perform(const Request& request);

/// Tells whether scheme, host and port are equal.
bool same_origin(const std::string& a, const std::string& b);

}  // namespace posescope
