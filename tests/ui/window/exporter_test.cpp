#include "analysed_clip.h"

namespace posescope::test {
namespace {

using Exporting = AnalysedClip;

TEST_F(Exporting, AFigureAndAVideoAreThoseOfTheCommand) {
  open_clip();
  save("Save a figure…", home / "window.png");
  save("Save a video with the curve…");
  const int id = window->document().person().value();
  const Outcome same = shell(
      home, fmt::format("posescope run clip.mp4 --person {} --format figure -o run.png; cmp run.png window.png", id));
  EXPECT_EQ(same.status, 0) << same.out;
  const auto video = open_source(SourceSpec(home / "clip-curve.mp4"), {});
  EXPECT_EQ(video->info.frames, 30);
  EXPECT_GT(video->info.size.height, 600);
}

}  // namespace
}  // namespace posescope::test
