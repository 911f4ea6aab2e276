#include "base/standard_output.h"

#include "base/output_file.h"
#include "support.h"

namespace posescope::test {
namespace {

void print_beside_a_library(const fs::path& captured) {
  if (std::freopen(captured.c_str(), "w", stdout) == nullptr) std::_Exit(1);
  reserve_standard_output();
  std::puts("E5RT encountered an exception");
  for (const char* name : {"-", "/dev/stdout"}) write_file(name, "result ");
  std::fputs("table", standard_output());
  std::_Exit(std::fflush(nullptr));
}

TEST(StandardOutputDeathTest, HoldsOnlyOurResults) {
  const Folder folder;
  EXPECT_EXIT(print_beside_a_library(folder / "out"), testing::ExitedWithCode(0), "E5RT encountered");
  EXPECT_EQ(contents(folder / "out"), "result result table");
}

}  // namespace
}  // namespace posescope::test
