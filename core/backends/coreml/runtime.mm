// Core ML's public API.
#include "backends/coreml/runtime.h"

#include <map>

#include "backends/coreml/e5.h"

namespace posescope::coreml {
namespace {

NSURL* url_of(const fs::path& path) { return [NSURL fileURLWithPath:ns(path.string())]; }

NSArray* numbers(const Shape& shape) {
  NSMutableArray* array = [NSMutableArray array];
  for (const int64_t value : shape) [array addObject:[NSNumber numberWithLongLong:value]];
  return array;
}

Shape numbers(NSArray* array) {
  Shape shape;
  for (NSNumber* value in array) shape.push_back([value longLongValue]);
  return shape;
}

/// Arrays by name that share the tensors' memory.
NSDictionary* arrays_over(const std::vector<NamedTensor>& tensors) {
  NSMutableDictionary* arrays = [NSMutableDictionary dictionary];
  for (const NamedTensor& entry : tensors) {
    const std::shared_ptr<const void> owner = entry.tensor.owner;  // Core ML may hold an array longer than we do
    NSError* error = nil;
    MLMultiArray* array = [[MLMultiArray alloc] initWithDataPointer:entry.tensor.data
                                                              shape:numbers(entry.tensor.shape)
                                                           dataType:MLMultiArrayDataTypeFloat16
                                                            strides:numbers(entry.tensor.strides)
                                                        deallocator:^(void*) {
                                                          (void)owner;
                                                        }
                                                              error:&error];
    require(array != nil, error, "Core ML refused the buffer for " + entry.name);
    [arrays setObject:[array autorelease] forKey:ns(entry.name)];
  }
  return arrays;
}

DType type_of(MLMultiArray* array) {
  const MLMultiArrayDataType type = [array dataType];
  if (type == MLMultiArrayDataTypeFloat16) return DType::f16;
  if (type == MLMultiArrayDataTypeFloat32) return DType::f32;
  if (type == MLMultiArrayDataTypeDouble) return DType::f64;
  if (type == MLMultiArrayDataTypeInt32) return DType::i32;
  fail("Core ML gave an output of the unknown type {:#x}", static_cast<long>(type));
}

/// The type and the strides are Core ML's choice, and hold only inside the handler.
void read_array(MLMultiArray* array, const std::function<void(const Tensor&)>& read) {
  Tensor view = Tensor::view(type_of(array), numbers([array shape]), nullptr);
  bool in_bounds = false;
  const auto handle = [&](const void* bytes, NSInteger size) {
    view.data = static_cast<std::byte*>(const_cast<void*>(bytes));
    view.strides = numbers([array strides]);
    int64_t last = 0;
    for (size_t axis = 0; axis < view.strides.size() && axis < view.shape.size(); ++axis)
      last += (view.shape[axis] - 1) * view.strides[axis];
    in_bounds = view.strides.size() == view.shape.size() && (last + 1) * info(view.type).size <= size;
    if (in_bounds) read(view);
  };
  [array getBytesWithHandler:^(const void* bytes, NSInteger size) {
    handle(bytes, size);
  }];
  if (!in_bounds) fail("Core ML gave an output whose strides reach past its memory");
}

class Model final : public LoadedModel {
 public:
  Model(fs::path compiled, Device device, const std::array<Buffers, 2>& buffers)
      : compiled_(std::move(compiled)), outputs_(buffers[0].outputs) {
    MLModelConfiguration* configuration = [[[MLModelConfiguration alloc] init] autorelease];
    [configuration setComputeUnits:device == Device::neural_engine ? MLComputeUnitsCPUAndNeuralEngine
                                   : device == Device::gpu         ? MLComputeUnitsCPUAndGPU
                                                                   : MLComputeUnitsCPUOnly];
    NSError* error = nil;
    model_ = Object([MLModel modelWithContentsOfURL:url_of(compiled_) configuration:configuration error:&error]);
    require(model_.get() != nil, error, "Core ML could not load the model");
    for (size_t set = 0; set < buffers.size(); ++set) {
      inputs_[set] = Object([[[MLDictionaryFeatureProvider alloc] initWithDictionary:arrays_over(buffers[set].inputs)
                                                                               error:&error] autorelease]);
      require(inputs_[set].get() != nil, error, "Core ML refused the inputs");
      MLPredictionOptions* options = [[[MLPredictionOptions alloc] init] autorelease];
      [options setOutputBackings:arrays_over(buffers[set].outputs)];
      options_[set] = Object(options);
    }
  }

  bool predict(Route route, size_t set, const OutputReader& read) override {
    bool direct = true;
    guarded("Core ML's prediction", [&] {
      MLPredictionOptions* options = options_[set].get();
      id<MLFeatureProvider> features = nil;
      if (route == Route::public_api) {
        MLModel* model = model_.get();
        NSError* error = nil;
        features = [model predictionFromFeatures:inputs_[set].get() options:options error:&error];
        require(features != nil, error, "Core ML's prediction failed");
      } else {
        std::optional<E5Stream>& kept = streams_[route];
        E5Stream& stream = kept ? *kept : kept.emplace(model_.get(), route == Route::e5_chain ? chain_length : 1);
        features = route == Route::e5_async ? stream.run_async(inputs_[set].get(), options)
                                            : stream.run(inputs_[set].get(), options);
        direct = stream.bound_directly();
      }
      for (size_t i = 0; i < outputs_.size(); ++i) {
        const NamedTensor& wanted = outputs_[i];
        MLMultiArray* array = [[features featureValueForName:ns(wanted.name)] multiArrayValue];
        if (array == nil) fail("Core ML gave no output '{}'", wanted.name);
        if (const Shape shape = numbers([array shape]); shape != wanted.tensor.shape)
          fail("output '{}' expects shape {}, but Core ML gave {}", wanted.name, to_string(wanted.tensor.shape),
               to_string(shape));
        direct = direct && array == [[options outputBackings] objectForKey:ns(wanted.name)];
        read_array(array, [&](const Tensor& output) { read(i, output); });
      }
    });
    return direct;
  }

  std::vector<PlannedOperator> plan() override {
    std::vector<PlannedOperator> operators;
    guarded("Core ML's compute plan", [&] {
      if (@available(macOS 14.4, *)) {
        const auto completion = std::make_shared<Completion>();
        MLModel* model = model_.get();
        [MLComputePlan loadContentsOfURL:url_of(compiled_)
                           configuration:[model configuration]
                       completionHandler:^(MLComputePlan* plan, NSError* error) {
                         completion->set(plan, error);
                       }];
        if (!completion->wait(std::chrono::minutes(5))) return;
        MLComputePlan* plan = completion->result.get();
        MLModelStructureProgramFunction* main = [[[[plan modelStructure] program] functions] objectForKey:@"main"];
        for (MLModelStructureProgramOperation* operation in [[main block] operations]) {
          id device = [[plan computeDeviceUsageForMLProgramOperation:operation] preferredComputeDevice];
          if (device == nil) continue;  // a constant
          MLModelStructureProgramNamedValueType* result = [[operation outputs] firstObject];
          MLComputePlanCost* cost = [plan estimatedCostOfMLProgramOperation:operation];
          operators.push_back({fmt::format("{} ({})", text_of([result name]), text_of([operation operatorName])),
                               [device isKindOfClass:[MLNeuralEngineComputeDevice class]] ? Device::neural_engine
                               : [device isKindOfClass:[MLGPUComputeDevice class]]        ? Device::gpu
                                                                                          : Device::cpu,
                               cost != nil ? [cost weight] : 0});
        }
      }
    });
    return operators;
  }

  std::string describe_ports() override {
    std::string text;
    guarded("E5's ports", [&] { text = streams_.at(Route::e5)->describe_ports(); });
    return text;
  }

 private:
  fs::path compiled_;
  std::vector<NamedTensor> outputs_;
  Object model_;
  std::array<Object, 2> inputs_, options_;
  std::map<Route, std::optional<E5Stream>> streams_;
};

}  // namespace

std::string runtime_obstacle([[maybe_unused]] Device device, bool e5) {
#if defined(__APPLE__) && !defined(__aarch64__)
  if (device == Device::neural_engine) return "the Neural Engine needs Apple silicon";
#endif
  const std::string missing = e5 ? missing_e5_class() : "";
  return missing.empty() ? "" : "this macOS has no class " + missing;
}

void compile_package(const fs::path& package, const fs::path& compiled) {
  guarded("Core ML's compiler", [&] {
    NSError* error = nil;
    // The synchronous form is deprecated only to keep it off the main thread.
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wdeprecated-declarations"
    NSURL* made = [MLModel compileModelAtURL:url_of(package) error:&error];
#pragma clang diagnostic pop
    require(made != nil, error, "Core ML could not compile the model");
    const BOOL moved = [[NSFileManager defaultManager] moveItemAtPath:[made path]
                                                               toPath:ns(compiled.string())
                                                                error:&error];
    require(moved, error, "the compiled model could not be kept");
  });
}

std::unique_ptr<LoadedModel> load_model(const fs::path& compiled, Device device,
                                        const std::array<Buffers, 2>& buffers) {
  std::unique_ptr<LoadedModel> model;
  guarded("Core ML's loader", [&] { model = std::make_unique<Model>(compiled, device, buffers); });
  return model;
}

}  // namespace posescope::coreml
