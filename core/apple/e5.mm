// Any macOS release may change all that is used here, so every class, selector and signature is checked at run time.
#include "apple/e5.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <objc/runtime.h>

#include "apple/runtime.h"

namespace posescope::coreml {
namespace {

/// Returns the type encodings that are passed the way `Type` is.
template <class Type>
constexpr std::string_view encodings() {
  if constexpr (std::is_void_v<Type>)
    return "vBcC@";  // A method's result may be ignored, so void fits more than one.
  else if constexpr (std::is_same_v<Type, BOOL>)
    return "BcC";
  else if constexpr (std::is_integral_v<Type>)
    return "QqLl";
  else if constexpr (std::is_same_v<Type, NSError**> || std::is_same_v<Type, void*>)
    return "^";
  else
    return "@";
}

bool fits(const char* encoding, std::string_view wanted) {
  // The type comes after any qualifiers.
  return wanted.find(encoding[std::strspn(encoding, "rnNoORV")]) != std::string_view::npos;
}

bool responds(id target, const char* name) { return [target respondsToSelector:NSSelectorFromString(ns(name))]; }

template <class Result, class... Arguments>
Result send(id target, const char* name, Arguments... arguments) {
  if (!responds(target, name)) fail("{} has no method {} on this system", object_getClassName(target), name);
  SEL selector = NSSelectorFromString(ns(name));
  Method method = class_getInstanceMethod(object_getClass(target), selector);
  std::array<char, 256> type{};
  method_getReturnType(method, type.data(), type.size() - 1);
  bool same = fits(type.data(), encodings<Result>());
  unsigned index = 2;
  for (const std::string_view wanted : std::initializer_list<std::string_view>{encodings<Arguments>()...}) {
    method_getArgumentType(method, index++, type.data(), type.size() - 1);
    same = same && fits(type.data(), wanted);
  }
  if (!same) fail("{}'s method {} has other types on this system", object_getClassName(target), name);
  const auto function = reinterpret_cast<void (*)()>([target methodForSelector:selector]);
  return reinterpret_cast<Result (*)(id, SEL, Arguments...)>(function)(target, selector, arguments...);
}

/// Calls a method that returns whether it succeeded, and takes an error's address last.
template <class... Arguments>
void attempt(id target, const char* name, Arguments... arguments) {
  NSError* error = nil;
  const BOOL succeeded = send<BOOL>(target, name, arguments..., &error);
  require(succeeded, error, name);
}

id value(id target, const char* key) {
  id found = [target valueForKey:ns(key)];
  if (found == nil) fail("{} has no {}", object_getClassName(target), key);
  return found;
}

}  // namespace

std::string missing_e5_class() {
  for (const char* name : {"MLE5Engine", "MLE5ExecutionStream", "MLE5ExecutionStreamOperation"}) {
    if (objc_lookUpClass(name) == Nil) return name;
  }
  return "";
}

E5Stream::E5Stream(MLModel* model, int operations) {
  id engine = value(model, "_internalEngine");
  NSMutableArray* made = [NSMutableArray array];
  for (int i = 0; i < operations; ++i) {
    id operation =
        send<id>([objc_lookUpClass("MLE5ExecutionStreamOperation") alloc],
                 "initWithProgramLibrary:functionName:modelDescription:configuration:debugLabel:modelSignpostId:",
                 value(engine, "programLibrary"), @"main", value(model, "modelDescription"),
                 value(model, "configuration"), @"posescope", uint64_t{0});
    if (operation == nil) fail("no E5 operation could be made");
    [made addObject:[operation autorelease]];
    attempt(operation, "preloadAndReturnError:");
  }
  operations_ = Object(made);
  pool_ = Object(value(engine, "streamPool"));
  stream_ = Object(send<id>(pool_.get(), "takeOut"));
  if (stream_.get() == nil) fail("the E5 pool gave no stream");
}

E5Stream::~E5Stream() {
  @autoreleasepool {
    @try {
      // The public path may get this stream next, and must not find our operations in it.
      if (has_operations_ && responds(pool_.get(), "putBack:")) {
        [stream_.get() performSelector:NSSelectorFromString(@"_reset")];
        [pool_.get() performSelector:NSSelectorFromString(@"putBack:") withObject:stream_.get()];
      }
    } @catch (NSException*) {  // The pool will make itself another stream.
    }
  }
}

void E5Stream::reset() {
  send<void>(stream_.get(), "_reset");
  [stream_.get() setValue:operations_.get() forKey:@"operations"];
  has_operations_ = true;
}

id E5Stream::run(id inputs, MLPredictionOptions* options) {
  id stream = stream_.get();
  if (responds(stream, "executeForInputFeatures:options:error:")) {
    if (!has_operations_) reset();
    attempt(stream, "executeForInputFeatures:options:error:", inputs, options);
  } else {
    // Only preparing the stream encodes its operations, and inputs that are not bound directly are copied then.
    reset();
    attempt(stream, "_prepareForInputFeatures:options:error:", inputs, options);
    Ivar field = class_getInstanceVariable(object_getClass(stream), "_streamHandle");
    if (field == nullptr || !fits(ivar_getTypeEncoding(field), "^")) fail("the E5 stream has no _streamHandle");
    void* handle = nullptr;
    std::memcpy(&handle, reinterpret_cast<const char*>(stream) + ivar_getOffset(field), sizeof handle);
    attempt(stream, "_executeStream:error:", handle);
  }
  return value([operations_.get() lastObject], "outputFeatures");
}

id E5Stream::run_async(id inputs, MLPredictionOptions* options) {
  reset();
  attempt(stream_.get(), "prepareAsyncSubmissionForInputFeatures:options:error:", inputs, options);
  const auto completion = std::make_shared<Completion>();
  send<void>(stream_.get(), "submitWithCompletionHandler:", ^(id features, NSError* error) {
    completion->set(features, error);
  });
  if (!completion->wait(std::chrono::seconds(10))) fail("the E5 stream never completed");
  require(completion->result.get() != nil, completion->error.get(), "the E5 stream failed");
  return [[completion->result.get() retain] autorelease];
}

std::optional<bool> E5Stream::bound_directly() const {
  std::optional<bool> direct = true;
  for (const auto& [ports, flag] :
       {std::pair{"inputPorts", "boundFeatureDirectly"}, {"outputPorts", "outputBackingWasDirectlyBound"}}) {
    if (!responds([operations_.get() lastObject], ports)) return std::nullopt;
    for (id port in value([operations_.get() lastObject], ports)) {
      if (!responds(port, flag))
        direct.reset();
      else if (!send<BOOL>(port, flag))
        return false;
    }
  }
  return direct;
}

std::string E5Stream::describe_ports() const {
  std::string text;
  for (const char* kind : {"inputPorts", "outputPorts", "statePorts"}) {
    if (!responds([operations_.get() lastObject], kind)) continue;
    for (id port in send<id>([operations_.get() lastObject], kind)) {
      text += fmt::format("\n  {}: {} {}, bound directly: {}, binder: {}", kind, object_getClassName(port),
                          text_of(value(port, "name")), send<BOOL>(port, "boundFeatureDirectly") != NO,
                          object_getClassName([port valueForKey:@"binder"]));
    }
  }
  return text;
}

std::string describe_e5() {
  std::vector<Class> classes(objc_getClassList(nullptr, 0));
  objc_getClassList(classes.data(), static_cast<int>(classes.size()));
  std::vector<std::string> lines;
  for (Class found : classes) {
    if (!std::string_view(class_getName(found)).starts_with("MLE5")) continue;
    lines.push_back(fmt::format("\n  {}", class_getName(found)));
    unsigned count = 0;
    const std::unique_ptr<Method, decltype(&std::free)> methods(class_copyMethodList(found, &count), std::free);
    for (Method method : std::span(methods.get(), count))
      lines.push_back(fmt::format("\n  {} -{} {}", class_getName(found), sel_getName(method_getName(method)),
                                  method_getTypeEncoding(method)));
  }
  std::ranges::sort(lines);
  std::string text = lines.empty() ? "no E5 classes on this system" : "E5 on this system";
  for (const std::string& line : lines) text += line;
  return text;
}

}  // namespace posescope::coreml
