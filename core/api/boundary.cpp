#include "boundary.h"

#include <dlfcn.h>

#include "base/files.h"
#include "base/limits.h"
#include "base/machine.h"

namespace posescope::api {
namespace {

/// The library's name may be relative, so this runs as it is loaded, before the working folder can change.
[[gnu::constructor]] void find_the_data() {
  Dl_info library;
  std::error_code ignored;
  if (dladdr(reinterpret_cast<void*>(&find_the_data), &library) != 0)
    look_for_data_beside(fs::canonical(library.dli_fname, ignored));
}

}  // namespace

Tensor tensor_of(const ArrayView& array) {
  const DType type = as_argument([&] { return parse_dtype(array.type); });
  if (as_argument([&] { return count(array.shape); }) == 0 || array.data == nullptr)
    refuse("the array is empty, with the shape {}", to_string(array.shape));
  Tensor tensor = Tensor::view(type, array.shape, array.data);
  if (array.strides.empty()) return tensor;
  if (array.strides.size() != array.shape.size())
    refuse("the array has {} axes, but {} strides", array.shape.size(), array.strides.size());
  for (size_t axis = 0; const int64_t bytes : array.strides) {
    if (bytes % info(type).size != 0)
      refuse("strides count bytes, and {} is no whole number of {} elements", bytes, info(type).name);
    tensor.strides[axis++] = bytes / info(type).size;
  }
  return tensor;
}

int threads_of(const Options& options) {
  if (options.threads < 0 || options.threads > limits::threads)
    refuse("threads takes 1 to {}, or 0 for the default, not {}", limits::threads, options.threads);
  return options.threads > 0 ? options.threads : default_threads();
}

void load_with_progress(const Options& options, const std::function<void(const Progress&)>& load) {
  std::exception_ptr reason;
  const Progress progress = [&](const std::string& activity, double fraction) {
    try {
      if (options.progress && !reason) options.progress(activity, fraction);
    } catch (...) {
      reason = std::current_exception();
    }
    if (reason) throw Cancelled();
  };
  try {
    load(progress);
  } catch (const Error&) {
    if (!reason) throw;
  }
  if (reason) std::rethrow_exception(reason);
}

std::unique_lock<std::mutex> CallGuard::enter() {
  if (is_forked()) fail("this was made before the process forked; make one in each process");
  return std::unique_lock(mutex_);
}

}  // namespace posescope::api
