#include "awake/awake.h"

#import <Foundation/Foundation.h>

namespace posescope {
namespace {

Wakefulness begin_activity(NSActivityOptions options, NSString* reason) {
  NSAutoreleasePool* pool = [[NSAutoreleasePool alloc] init];
  id activity = [[[NSProcessInfo processInfo] beginActivityWithOptions:options reason:reason] retain];
  [pool drain];
  return {static_cast<void*>(activity), [](void* held) {
            [[NSProcessInfo processInfo] endActivity:static_cast<id>(held)];
            [static_cast<id>(held) release];
          }};
}

}  // namespace

Wakefulness keep_program_awake() {
  return begin_activity(NSActivityUserInitiatedAllowingIdleSystemSleep, @"Finding poses");
}

Wakefulness keep_screen_awake() {
  return begin_activity(NSActivityUserInitiated | NSActivityIdleDisplaySleepDisabled, @"Presenting");
}

}  // namespace posescope
