// E5, with its three traps: only preparing the stream encodes; a pooled stream holds the last public prediction; and
// bindings can't change once encoded.
#include "internal.h"

using namespace coreml_double;

@interface MLE5OutputPort : DoubleObject
@end
@implementation MLE5OutputPort
- (BOOL)boundFeatureDirectly {
  return [[fields objectForKey:@"direct"] boolValue];
}
- (BOOL)outputBackingWasDirectlyBound {
  return [[fields objectForKey:@"direct"] boolValue];
}
@end

@interface MLE5ExecutionStreamOperation : DoubleObject
@end
@implementation MLE5ExecutionStreamOperation
FIELD(NSArray*, inputPorts)
FIELD(NSArray*, outputPorts)
- (id)initWithProgramLibrary:(id)library
                functionName:(NSString*)name
            modelDescription:(id)description
               configuration:(id)configuration
                  debugLabel:(NSString*)label
             modelSignpostId:(unsigned long long)signpost {
  self = [self init];
  for (NSString* ports in @[ @"inputPorts", @"outputPorts" ])
    [fields setObject:@[ make([MLE5OutputPort class], @{@"name" : ports, @"binder" : @"binder"}) ] forKey:ports];
  [fields setObject:name forKey:@"function"];
  return self;
}
- (BOOL)preloadAndReturnError:(NSError**)error {
  [fields setObject:@"yes" forKey:@"preloaded"];
  return [[fields objectForKey:@"function"] isEqual:@"main"] || refuse(error, @"no such function");
}
- (BOOL)prepareForInputFeatures:(id)features options:(id)options error:(NSError**)error {
  return YES;
}
@end

@interface MLE5ExecutionStream : DoubleObject {
  void* _streamHandle;
}
@end
@implementation MLE5ExecutionStream
- (void)setOperations:(NSArray*)operations {
  [fields setObject:operations forKey:@"operations"];
}
- (void)_reset {
  [fields removeObjectsForKeys:@[ @"operations", @"inputs", @"options" ]];
}
- (BOOL)_prepareForInputFeatures:(id)features options:(id)options error:(NSError**)error {
  id bound = [fields objectForKey:@"inputs"];
  if (bound != nil && (bound != features || [fields objectForKey:@"options"] != options))
    return refuse(error, @"Port bindings cannot be changed while the operation is in use");
  [fields addEntriesFromDictionary:@{@"inputs" : features, @"options" : options}];
  _streamHandle = self;
  return YES;
}
- (BOOL)_executeStream:(void*)handle error:(NSError**)error {
  NSArray* operations = [fields objectForKey:@"operations"];
  if (handle != self || [fields objectForKey:@"inputs"] == nil || operations == nil)
    return refuse(error, @"No operations have been encoded");
  for (DoubleObject* operation in operations) {
    if ([operation valueForKey:@"preloaded"] == nil) return refuse(error, @"not preloaded");
    ++counts.e5_runs;
    id stale = [fields objectForKey:@"stale"];
    id features = behaviour.e5_runs_nothing && stale != nil
                      ? stale
                      : predict([fields objectForKey:@"inputs"], [fields objectForKey:@"options"],
                                behaviour.e5_drifts ? 0.01F : 0);
    [operation->fields setObject:features forKey:@"outputFeatures"];
    for (NSString* ports in @[ @"inputPorts", @"outputPorts" ]) {
      DoubleObject* port = [[operation->fields objectForKey:ports] lastObject];
      [port->fields setObject:[features valueForKey:ports] forKey:@"direct"];
    }
  }
  return YES;
}
- (BOOL)executeForInputFeatures:(id)features options:(id)options error:(NSError**)error {
  return [self _prepareForInputFeatures:features options:options error:error] && [self _executeStream:_streamHandle
                                                                                                error:error];
}
- (BOOL)prepareAsyncSubmissionForInputFeatures:(id)features options:(id)options error:(NSError**)error {
  if ([fields objectForKey:@"inputs"] != nil) return refuse(error, @"the stream was not reset");
  return [self _prepareForInputFeatures:features options:options error:error];
}
- (void)submitWithCompletionHandler:(void (^)(id, NSError*))handler {
  NSError* error = nil;
  const BOOL ran = [self _executeStream:_streamHandle error:&error];
  handler(ran ? [[[fields objectForKey:@"operations"] firstObject] valueForKey:@"outputFeatures"] : nil, error);
}
@end

/// A stream of some later release, whose method takes a number where it took options.
@interface MLE5ChangedStream : DoubleObject
@end
@implementation MLE5ChangedStream
- (void)setOperations:(NSArray*)operations {
}
- (void)_reset {
}
- (BOOL)executeForInputFeatures:(id)features options:(double)options error:(NSError**)error {
  abort();
}
@end

@interface MLE5ExecutionStreamPool : DoubleObject
@end
@implementation MLE5ExecutionStreamPool
- (id)takeOut {
  ++counts.streams_out;
  if (behaviour.e5_changes_types) return make([MLE5ChangedStream class], @{});
  DoubleObject* stream = make([MLE5ExecutionStream class], @{@"inputs" : @"those of the last public prediction"});
  [stream->fields addEntriesFromDictionary:fields];
  [fields setObject:stream forKey:@"stream"];
  return stream;
}
- (void)putBack:(id)stream {
  --counts.streams_out;
}
@end

@interface MLE5Engine : DoubleObject
@end
@implementation MLE5Engine
@end

id make_e5_engine() {
  return make(
      [MLE5Engine class],
      @{@"programLibrary" : @"library",
        @"streamPool" : make([MLE5ExecutionStreamPool class], @{})});
}

void leave_in_pool(id engine, id features) {
  DoubleObject* pool = [static_cast<DoubleObject*>(engine)->fields objectForKey:@"streamPool"];
  [pool->fields setObject:features forKey:@"stale"];
  if (DoubleObject* stream = [pool->fields objectForKey:@"stream"]) [stream->fields setObject:features forKey:@"stale"];
}
