#include <atomic>

#include "models/families.h"
#include "support.h"

namespace {
std::atomic<int64_t> allocations;
}

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)  // the sanitizers bring their own
void* operator new(size_t size) {
  ++allocations;
  if (void* memory = std::malloc(size)) return memory;
  throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t) noexcept { std::free(memory); }
#endif

namespace posescope::test {
namespace {

TEST(Cpu, AllocatesNothingPerRun) {
  if (allocations == 0) GTEST_SKIP() << "allocations can't be counted under a sanitizer";
  for (const std::string& model :
       {std::string("blazepose"), checkpoint("classic").string(), checkpoint("plus").string()}) {
    for (const BareNetwork& network : load_networks(ModelSpec(model))) {
      const auto program = find_backend("cpu").compile(network.graph, {2});
      const auto inputs = tensors_for(program->inputs()), outputs = tensors_for(program->outputs());
      const int64_t before = allocations;
      program->run(inputs, outputs);
      EXPECT_EQ(allocations - before, 0) << model;
    }
  }
}

}  // namespace
}  // namespace posescope::test
