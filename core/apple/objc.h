#pragma once

#import <CoreML/CoreML.h>
#include <future>
#include <utility>

#include "base/error.h"

// These helpers use Objective-C from C++, without ARC. The runtime that tests them on Linux has no ARC, and can't mix
// `catch` with `@catch` either, so these files throw C++ exceptions but never catch them.
namespace posescope::coreml {

/// Owns one reference to an Objective-C object.
class Object {
 public:
  Object() = default;
  explicit Object(id object) : object_([object retain]) {}
  Object(const Object& other) : Object(other.object_) {}
  Object& operator=(Object other) {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Object() { [object_ release]; }

  id get() const { return object_; }

 private:
  id object_ = nil;
};

inline std::string text_of(NSString* text) { return text != nil ? [text UTF8String] : "no reason given"; }
inline NSString* ns(const std::string& text) { return [NSString stringWithUTF8String:text.c_str()]; }

inline void require(bool succeeded, NSError* error, std::string_view what) {
  if (!succeeded) fail("{}: {}", what, text_of([error localizedDescription]));
}

/// Runs `job` in an autorelease pool, and turns an NSException into an `Error`.
inline void guarded(std::string_view what, const std::function<void()>& job) {
  struct Pool {
    NSAutoreleasePool* pool = [[NSAutoreleasePool alloc] init];
    ~Pool() { [pool drain]; }
  } const pool;
  std::string raised;
  @try {
    job();
  } @catch (NSException* exception) {
    raised = text_of([exception name]) + ": " + text_of([exception reason]);
  }
  if (!raised.empty()) fail("{} raised {}", what, raised);
}

/// Holds what a completion handler was given. It is shared, because the handler may come after the wait has given up.
struct Completion {
  Object result, error;
  std::promise<void> done;

  void set(id given, NSError* fault) {
    result = Object(given);
    error = Object(fault);
    done.set_value();
  }

  bool wait(std::chrono::seconds patience) { return done.get_future().wait_for(patience) == std::future_status::ready; }
};

}  // namespace posescope::coreml
