#pragma once

#import <CoreML/CoreML.h>

#include "double.h"

#define FIELD(type, name)                 \
  -(type)name {                           \
    return [fields objectForKey:@ #name]; \
  }

id make(Class type, NSDictionary* fields);
BOOL refuse(NSError** error, NSString* reason);

/// Runs the test's network, and gives its outputs as the behaviour asks.
id<MLFeatureProvider> predict(id<MLFeatureProvider> inputs, MLPredictionOptions* options, float drift);

id make_e5_engine();

/// Leaves a public prediction in the pool's stream, as the real engine does.
void leave_in_pool(id engine, id features);
