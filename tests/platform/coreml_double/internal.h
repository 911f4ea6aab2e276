#pragma once

#import <CoreML/CoreML.h>

#include "double.h"

#define FIELD(type, name)                 \
  -(type)name {                           \
    return [fields objectForKey:@ #name]; \
  }

id make(Class type, NSDictionary* fields);
BOOL refuse(NSError** error, NSString* reason);

struct CVBuffer {
  int64_t width, height, row;
  bool on_a_surface;
  std::vector<uint16_t> halves;
  int references = 1, locks = 0;
};

posescope::Tensor tensor_of(MLMultiArray* array);

/// Whether a device can work in the array's own memory.
bool is_shared(MLMultiArray* array);

/// One that Core ML makes itself, with the type and padding that the behaviour asks for.
MLMultiArray* own_array(const posescope::Shape& shape);

/// Runs the test's network, and gives its outputs as the behaviour asks. Its keys `inputPorts` and `outputPorts` tell
/// whether those were bound directly.
id<MLFeatureProvider> predict(id<MLFeatureProvider> inputs, MLPredictionOptions* options, float drift);

id make_e5_engine();

/// Leaves a public prediction in the pool's stream, as the real engine does.
void leave_in_pool(id engine, id features);
