#include "base/output_file.h"

#include "support.h"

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

}  // namespace
}  // namespace posescope::test
