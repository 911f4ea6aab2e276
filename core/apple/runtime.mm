// This file calls Core ML's public API.
#include "apple/runtime.h"

#include <map>

#include "apple/arrays.h"
#include "apple/e5.h"

namespace posescope::coreml {
namespace {

NSURL* url_of(const fs::path& path) { return [NSURL fileURLWithPath:ns(path.string())]; }

NSDictionary* arrays_for(const std::vector<NamedShape>& features, Device device) {
  NSMutableDictionary* arrays = [NSMutableDictionary dictionary];
  for (const NamedShape& feature : features)
    [arrays setObject:make_array(feature.shape, device != Device::cpu) forKey:ns(feature.name)];
  return arrays;
}

Device kind_of(id device) {
  if ([device isKindOfClass:[MLNeuralEngineComputeDevice class]]) return Device::neural_engine;
  return [device isKindOfClass:[MLGPUComputeDevice class]] ? Device::gpu : Device::cpu;
}

/// A virtual machine has no Neural Engine, even on Apple silicon, and compiling for one can hang there.
bool is_present(Device wanted) {
  bool present = false;
  guarded("Core ML's list of devices", [&] {
    for (id device in MLAllComputeDevices()) present |= kind_of(device) == wanted;
  });
  return present;
}

class Model final : public LoadedModel {
 public:
  Model(fs::path compiled, Device device, std::vector<NamedShape> inputs, std::vector<NamedShape> outputs)
      : compiled_(std::move(compiled)), inputs_(std::move(inputs)), outputs_(std::move(outputs)) {
    MLModelConfiguration* configuration = [[[MLModelConfiguration alloc] init] autorelease];
    MLComputeUnits units = MLComputeUnitsCPUOnly;
    if (device == Device::gpu) units = MLComputeUnitsCPUAndGPU;
    if (device == Device::neural_engine) units = MLComputeUnitsCPUAndNeuralEngine;
    [configuration setComputeUnits:units];
    NSError* error = nil;
    model_ = Object([MLModel modelWithContentsOfURL:url_of(compiled_) configuration:configuration error:&error]);
    require(model_.get() != nil, error, "Core ML could not load the model");
    input_arrays_ = Object(arrays_for(inputs_, device));
    features_ = Object([[[MLDictionaryFeatureProvider alloc] initWithDictionary:input_arrays_.get()
                                                                          error:&error] autorelease]);
    require(features_.get() != nil, error, "Core ML refused the inputs");
    MLPredictionOptions* options = [[[MLPredictionOptions alloc] init] autorelease];
    [options setOutputBackings:arrays_for(outputs_, device)];
    options_ = Object(options);
  }

  std::optional<bool> predict(Route route, const TensorUser& write_input, const TensorUser& read_output) override {
    std::optional<bool> direct;
    guarded("Core ML's prediction", [&] {
      for (size_t i = 0; i < inputs_.size(); ++i)
        write_array([input_arrays_.get() objectForKey:ns(inputs_[i].name)],
                    [&](const Tensor& input) { write_input(i, input); });
      MLPredictionOptions* options = options_.get();
      id<MLFeatureProvider> results = nil;
      if (route == Route::public_api) {
        MLModel* model = model_.get();
        NSError* error = nil;
        results = [model predictionFromFeatures:features_.get() options:options error:&error];
        require(results != nil, error, "Core ML's prediction failed");
      } else {
        std::optional<E5Stream>& kept = streams_[route];
        if (!kept) kept.emplace(model_.get(), route == Route::e5_chain ? chain_length : 1);
        E5Stream& stream = *kept;
        results = route == Route::e5_async ? stream.run_async(features_.get(), options)
                                           : stream.run(features_.get(), options);
        direct = stream.bound_directly();
      }
      for (size_t i = 0; i < outputs_.size(); ++i) {
        const NamedShape& wanted = outputs_[i];
        MLMultiArray* array = [[results featureValueForName:ns(wanted.name)] multiArrayValue];
        if (array == nil) fail("Core ML gave no output '{}'", wanted.name);
        if (shape_of(array) != wanted.shape)
          fail("output '{}' expects shape {}, but Core ML gave {}", wanted.name, to_string(wanted.shape),
               to_string(shape_of(array)));
        // Getting our own array back proves nothing, since Core ML may have copied into it.
        if (array != [[options outputBackings] objectForKey:ns(wanted.name)]) direct = false;
        read_array(array, [&](const Tensor& output) { read_output(i, output); });
      }
    });
    return direct;
  }

  std::vector<PlannedOperator> plan() override {
    std::vector<PlannedOperator> operators;
    guarded("Core ML's compute plan", [&] {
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
        if (device == nil) continue;  // Constants have no device.
        MLModelStructureProgramNamedValueType* result = [[operation outputs] firstObject];
        MLComputePlanCost* cost = [plan estimatedCostOfMLProgramOperation:operation];
        operators.push_back({fmt::format("{} ({})", text_of([result name]), text_of([operation operatorName])),
                             kind_of(device), cost != nil ? [cost weight] : 0});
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
  std::vector<NamedShape> inputs_, outputs_;
  Object model_, input_arrays_, features_, options_;
  std::map<Route, std::optional<E5Stream>> streams_;
};

}  // namespace

std::string runtime_unavailable_reason(Device device, bool e5) {
  if (device != Device::cpu && !is_present(device))
    return fmt::format("Core ML finds no {} here", device == Device::gpu ? "GPU" : "Neural Engine");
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

std::unique_ptr<LoadedModel> load_model(const fs::path& compiled, Device device, const std::vector<NamedShape>& inputs,
                                        const std::vector<NamedShape>& outputs) {
  std::unique_ptr<LoadedModel> model;
  guarded("Core ML's loader", [&] { model = std::make_unique<Model>(compiled, device, inputs, outputs); });
  return model;
}

}  // namespace posescope::coreml
