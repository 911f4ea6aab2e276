#include "base/output_file.h"
#include "internal.h"

using namespace coreml_double;
using namespace posescope;

Behaviour coreml_double::behaviour;
Counts coreml_double::counts;

id make(Class type, NSDictionary* fields) {
  DoubleObject* object = [[[type alloc] init] autorelease];
  [object->fields addEntriesFromDictionary:fields];
  return object;
}

BOOL refuse(NSError** error, NSString* reason) {
  *error = [NSError errorWithDomain:@"double" code:1 userInfo:@{NSLocalizedDescriptionKey : reason}];
  return NO;
}

@implementation DoubleObject
- (id)init {
  fields = [[NSMutableDictionary alloc] init];
  ++counts.live_objects;
  return [super init];
}
- (void)dealloc {
  if (fields != nil) --counts.live_objects;
  [fields release];
  [super dealloc];
}
- (BOOL)respondsToSelector:(SEL)selector {
  return !behaviour.lacks.contains(sel_getName(selector)) && [super respondsToSelector:selector];
}
- (id)valueForKey:(NSString*)key {
  if (behaviour.lacks.contains([key UTF8String])) [NSException raise:@"NSUnknownKeyException" format:@"no key %@", key];
  return [fields objectForKey:key];
}
@end

id<MLFeatureProvider> predict(id<MLFeatureProvider> inputs, MLPredictionOptions* options, float drift) {
  if (behaviour.throws) [NSException raise:@"NSInternalInconsistencyException" format:@"the double threw"];
  Tensors given;
  bool inputs_direct = true, outputs_direct = true;
  NSDictionary* arrays = [(id)inputs valueForKey:@"arrays"];
  for (NSString* name in arrays) {
    given[[name UTF8String]] = tensor_of([arrays objectForKey:name]);
    inputs_direct &= is_shared([arrays objectForKey:name]);
  }
  NSMutableDictionary* outputs = [NSMutableDictionary dictionary];
  for (const auto& entry : behaviour.network(given)) {
    NSString* name = [NSString stringWithUTF8String:entry.first.c_str()];
    MLMultiArray* array = [[options outputBackings] objectForKey:name];
    if ([array pixelBuffer] != nullptr && [array pixelBuffer]->locks > 0)
      [NSException raise:@"NSInvalidArgumentException" format:@"the backing's pixel buffer has been locked"];
    if (behaviour.ignores_backings || behaviour.pads_rows || behaviour.returns_float32 ||
        tensor_of(array).shape != entry.second.shape)
      array = own_array(entry.second.shape);
    // Otherwise the caller gets its own array back, whether or not the result had to be copied into it.
    outputs_direct &= is_shared(array) && !behaviour.copies_into_backings;
    *entry.second.floats() += drift;
    copy(entry.second, tensor_of(array));
    [outputs setObject:array forKey:name];
  }
  counts.copying_runs += inputs_direct && outputs_direct ? 0 : 1;
  return make([MLDictionaryFeatureProvider class], @{
    @"arrays" : outputs,
    @"inputPorts" : [NSNumber numberWithBool:inputs_direct],
    @"outputPorts" : [NSNumber numberWithBool:outputs_direct]
  });
}

@implementation MLFeatureValue
FIELD(MLMultiArray*, multiArrayValue)
@end

@implementation MLDictionaryFeatureProvider
- (instancetype)initWithDictionary:(NSDictionary*)dictionary error:(NSError**)error {
  self = [self init];
  [fields setObject:dictionary forKey:@"arrays"];
  return self;
}
- (MLFeatureValue*)featureValueForName:(NSString*)name {
  id array = [[fields objectForKey:@"arrays"] objectForKey:name];
  return array != nil ? make([MLFeatureValue class], @{@"multiArrayValue" : array}) : nil;
}
@end

@implementation MLPredictionOptions
FIELD(NSDictionary*, outputBackings)
- (void)setOutputBackings:(NSDictionary*)backings {
  [fields setObject:backings forKey:@"outputBackings"];
}
@end

@implementation MLModelConfiguration
- (void)setComputeUnits:(MLComputeUnits)units {
  counts.compute_units = units;
}
@end

@implementation MLModel
FIELD(MLModelConfiguration*, configuration)
+ (NSURL*)compileModelAtURL:(NSURL*)url error:(NSError**)error {
  const fs::path package = [[url path] UTF8String], compiled = scratch_name(fs::temp_directory_path() / "x");
  if (behaviour.fails_to_compile || !fs::exists(package / "Manifest.json"))
    return refuse(error, @"the double can't parse this program"), nil;
  ++counts.compilations;
  fs::create_directory(compiled);
  fs::copy_file(package / "Data/com.apple.CoreML/model.mlmodel", compiled / "model.mil");
  return [NSURL fileURLWithPath:[NSString stringWithUTF8String:compiled.c_str()]];
}
+ (instancetype)modelWithContentsOfURL:(NSURL*)url
                         configuration:(MLModelConfiguration*)configuration
                                 error:(NSError**)error {
  if (behaviour.fails_to_load || !fs::exists(fs::path([[url path] UTF8String]) / "model.mil"))
    return refuse(error, @"the double can't load this model"), nil;
  ++counts.loads;
  return make(
      self,
      @{@"configuration" : configuration, @"modelDescription" : @"description", @"_internalEngine" : make_e5_engine()});
}
- (id<MLFeatureProvider>)predictionFromFeatures:(id<MLFeatureProvider>)input
                                        options:(MLPredictionOptions*)options
                                          error:(NSError**)error {
  if (behaviour.fails_to_predict) return refuse(error, @"the double can't predict"), nil;
  ++counts.public_runs;
  NSArray* bindings = @[ [(id)input valueForKey:@"arrays"], [options outputBackings] ];
  if (![bindings isEqual:[fields objectForKey:@"bindings"]]) ++counts.encodings;
  [fields setObject:bindings forKey:@"bindings"];
  id features = predict(input, options, 0);
  leave_in_pool([fields objectForKey:@"_internalEngine"], features);
  return features;
}
@end

// clang-format off
@implementation MLCPUComputeDevice @end
@implementation MLGPUComputeDevice @end
@implementation MLNeuralEngineComputeDevice @end
@implementation MLModelStructureProgramNamedValueType FIELD(NSString*, name) @end
@implementation MLModelStructureProgramOperation FIELD(NSString*, operatorName) FIELD(NSArray*, outputs) @end
@implementation MLModelStructureProgramBlock FIELD(NSArray*, operations) @end
@implementation MLModelStructureProgramFunction FIELD(MLModelStructureProgramBlock*, block) @end
@implementation MLModelStructureProgram FIELD(NSDictionary*, functions) @end
@implementation MLModelStructure FIELD(MLModelStructureProgram*, program) @end
@implementation MLComputePlanDeviceUsage FIELD(id, preferredComputeDevice) @end
@implementation MLComputePlanCost - (double)weight { return 0.125; } @end
// clang-format on

NSArray* MLAllComputeDevices() {
  id cpu = make([MLCPUComputeDevice class], @{}), gpu = make([MLGPUComputeDevice class], @{});
  return behaviour.is_virtual ? @[ gpu, cpu ] : @[ make([MLNeuralEngineComputeDevice class], @{}), gpu, cpu ];
}

@implementation MLComputePlan
FIELD(MLModelStructure*, modelStructure)
+ (void)loadContentsOfURL:(NSURL*)url
            configuration:(MLModelConfiguration*)configuration
        completionHandler:(void (^)(MLComputePlan*, NSError*))handler {
  if (![[url path] hasSuffix:@".mlmodelc"]) abort();  // as the real one does
  NSError* error = nil;
  if (behaviour.has_no_plan) return refuse(&error, @"no plan"), handler(nil, error);
  NSMutableArray* operations = [NSMutableArray array];
  for (const Operation& op : operations_in(fs::path([[url path] UTF8String]) / "model.mil")) {
    id output = make([MLModelStructureProgramNamedValueType class],
                     @{@"name" : [NSString stringWithUTF8String:op.output.c_str()]});
    [operations
        addObject:make([MLModelStructureProgramOperation class],
                       @{@"operatorName" : [NSString stringWithUTF8String:op.type.c_str()], @"outputs" : @[ output ]})];
  }
  id main = make([MLModelStructureProgramFunction class],
                 @{@"block" : make([MLModelStructureProgramBlock class], @{@"operations" : operations})});
  id program = make([MLModelStructureProgram class], @{@"functions" : @{@"main" : main}});
  handler(make(self, @{@"modelStructure" : make([MLModelStructure class], @{@"program" : program})}), nil);
}
- (MLComputePlanCost*)estimatedCostOfMLProgramOperation:(MLModelStructureProgramOperation*)operation {
  return make([MLComputePlanCost class], @{});
}
- (MLComputePlanDeviceUsage*)computeDeviceUsageForMLProgramOperation:(MLModelStructureProgramOperation*)operation {
  const std::string type = [[operation operatorName] UTF8String];
  if (type == "const") return nil;
  const bool on_cpu = type == behaviour.falls_back || counts.compute_units == MLComputeUnitsCPUOnly;
  Class device = objc_lookUpClass(on_cpu                                            ? "MLCPUComputeDevice"
                                  : counts.compute_units == MLComputeUnitsCPUAndGPU ? "MLGPUComputeDevice"
                                                                                    : "MLNeuralEngineComputeDevice");
  return make([MLComputePlanDeviceUsage class], @{@"preferredComputeDevice" : make(device, @{})});
}
@end
