#include "base/input_file.h"

#include "base/mapped_file.h"
#include "base/output_file.h"
#include "support.h"

namespace posescope::test {
namespace {

TEST(InputFile, IsRefusedPastItsLimitAndOutlastsAChange) {
  const Folder folder;
  write_file(folder / "a.bin", "old");
  const Bytes file = read_file(folder / "a.bin", 3);
  fs::resize_file(folder / "a.bin", int64_t{1} << 36);
  EXPECT_EQ(file.view, "old");
  EXPECT_FAILS(read_file(folder / "a.bin", 4 << 20), "a.bin: the file is larger than the limit of 4 MB");
  EXPECT_THAT(read_file_start(folder / "a.bin"), testing::StartsWith("old"));
}

TEST(MappedFile, ThatIsShortenedGivesAnErrorInPlaceOfASignal) {
  const Folder folder;
  write_file(folder / "a.bin", std::string(least_mapped_bytes, 'x'));
  const Bytes file = load_weights(folder / "a.bin");
  EXPECT_FALSE(has_changed(file.owner));
  fs::resize_file(folder / "a.bin", 10);
  EXPECT_EQ(file.view.back(), '\0');
  EXPECT_FAILS(require_unchanged(file.owner), "a.bin changed while it was in use");
}

TEST(MappedFile, ThatIsReplacedByAnotherStaysWhole) {
  const Folder folder;
  write_file(folder / "a.bin", "old");
  fs::resize_file(folder / "a.bin", least_mapped_bytes);
  const Bytes file = load_weights(folder / "a.bin");
  ASSERT_TRUE(is_mapped(file.owner));
  write_file(folder / "a.bin", "newer");
  EXPECT_EQ(file.view.substr(0, 3), "old");
  EXPECT_FALSE(has_changed(file.owner));
}

}  // namespace
}  // namespace posescope::test
