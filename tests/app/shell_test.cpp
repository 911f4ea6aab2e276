#include <gtest/gtest-spi.h>

#include "command.h"

namespace posescope::test {
namespace {

using TestShell = Command;

TEST_F(TestShell, TheTestsShellRefusesWhatAMacLacks) {
#ifdef __APPLE__
  GTEST_SKIP() << "this is a Mac";
#endif
  for (const char* command : {"timeout 1 true | cat", "sed -i s/a/b/ x", "ffmpeg -c:v libwebp_anim"})
    EXPECT_NONFATAL_FAILURE(shell(folder, command), "a Mac lacks that");
  EXPECT_EQ(sh("echo a | wc -l"), "       1\n");
}

}  // namespace
}  // namespace posescope::test
