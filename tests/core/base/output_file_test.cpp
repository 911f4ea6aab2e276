#include "base/output_file.h"

#include "support.h"

#ifdef __linux__
#include <sys/syscall.h>
#include <unistd.h>

namespace {
thread_local std::function<void(int)> on_fsync;
}

/// This takes the place of the C library's in the whole test program.
extern "C" int fsync(int file) {
  if (on_fsync) on_fsync(file);
  return static_cast<int>(syscall(SYS_fsync, file));
}
#endif

namespace posescope::test {
namespace {

TEST(OutputFile, LeavesTheOldFileUnlessCommitted) {
  const Folder folder;
  write_file(folder / "a", "old");
  for (const bool published : {false, true}) {
    {
      OutputFile file(folder / "a");
      file.write("new");
      if (published) file.publish();
      EXPECT_EQ(contents(folder / "a"), published ? "new" : "old");
    }
    EXPECT_EQ(contents(folder / "a"), "old");
    EXPECT_EQ(std::distance(fs::directory_iterator(folder.path), {}), 1);
  }
}

#ifdef __linux__
TEST(OutputFile, IsOnTheDiskBeforeItTakesItsNameAndThenSoIsTheName) {
  const Folder folder;
  write_file(folder / "a", "old");
  std::vector<std::string> steps;
  on_fsync = [&](int file) {
    const fs::path path = fs::read_symlink(fmt::format("/proc/self/fd/{}", file));
    steps.push_back((fs::is_directory(path) ? "folder" : contents(path)) + " while a is " + contents(folder / "a"));
  };
  OutputFile file(folder / "a");
  file.write("new");
  file.commit();
  on_fsync = nullptr;
  EXPECT_THAT(steps, testing::ElementsAre("new while a is old", "folder while a is new"));
}
#endif

}  // namespace
}  // namespace posescope::test
