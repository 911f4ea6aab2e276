#include "base/series.h"

#include "base/output_file.h"
#include "support.h"

namespace posescope::test {
namespace {

using testing::ElementsAre;

TEST(Series, TakesOnlyItsNumberAsAPattern) {
  const Folder folder;
  EXPECT_FALSE(Series::parse(folder / "a%s%n.npy"));
  EXPECT_EQ(Series::parse(folder / "%s_%03d%n%d")->file(7).filename(), "%s_007%n%d");
  for (const char* name : {"1.x", "2.x", "4.x", "04.x", "a%d"}) write_file(folder / name, "x");
  EXPECT_FALSE(Series::parse(folder / "a%d"));
  EXPECT_THAT(Series::parse(folder / "%d.x")->numbers(), ElementsAre(1, 2, 4));
  EXPECT_FAILS(Series::parse(folder / "%d.x")->unbroken_numbers(), "3.x is missing");
}

}  // namespace
}  // namespace posescope::test
