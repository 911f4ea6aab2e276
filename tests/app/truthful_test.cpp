// A result that may be wrong, or that means less than it seems to, says so.
#include <set>

#include "base/output_file.h"
#include "command.h"
#include "media/source.h"

namespace posescope::test {
namespace {

using testing::AllOf;
using testing::Not;

using Truthful = Command;

TEST_F(Truthful, ReducedPrecisionSaysHowMuchItCovers) {
  if (!std::ranges::find(all_backends(), "cpu-int8", &Backend::name)->unavailable_reason().empty())
    GTEST_SKIP() << "this processor has no int8 kernels";
  const std::string nothing = "0% of the work is in reduced precision";
  EXPECT_THAT(sh("posescope bench --frames 1 -b cpu-int8"), HasSubstr(nothing));
  EXPECT_THAT(
      sh("posescope validate --frames 1 --no-layers -b cpu,cpu-int8", 1),
      AllOf(HasSubstr("cpu-int8: " + nothing), HasSubstr("fail (nothing of this model runs in cpu-int8's precision")));
  EXPECT_EQ(Json::parse(sh("posescope validate --frames 1 --json -b cpu,cpu-int8", 1))["reduced_share"]["cpu-int8"], 0);
  const Json lanes = poses("demo --frames 1 -b cpu,cpu-int8")[0]["lanes"];
  EXPECT_THAT(last.err, HasSubstr(nothing));
  EXPECT_FALSE(lanes[0].contains("caveat"));
  EXPECT_THAT(lanes[1]["caveat"], HasSubstr(nothing));
}

TEST_F(Truthful, ValidateHasALimitInPixelsAndCountsThePeople) {
  const std::string validate = "posescope validate --frames 2 --no-layers -b cpu,ane-sim ";
  EXPECT_THAT(sh(validate + "--max-px 0.001", 1), HasSubstr("fail (a joint moved by over 0.001 px)"));
  EXPECT_EQ(Json::parse(sh(validate + "--max-px 100 --json"))["people"], 2);
  sh("ff -f lavfi -i color=gray -frames:v 2 nobody.mp4");
  const Json report = Json::parse(sh(validate + "nobody.mp4 --json"));
  EXPECT_EQ(report["crops"], 2);
  EXPECT_EQ(report["people"], 0);
}

TEST_F(Truthful, AnOverflowIsNamedAndPrintsNoNan) {
  // Such a deviation makes the pixels too large for float16.
  const std::string out =
      sh("posescope validate --frames 1 -b cpu,ane-sim -m " + network("simcc17") + ":mean=0:std=1e-5", 1);
  EXPECT_THAT(out, AllOf(HasSubstr("fail (on ane-sim, layer '/stem/"), Not(HasSubstr("nan"))));
}

TEST_F(Truthful, ALaneThatOverflowsFailsInsteadOfSeeingNobody) {
  const std::string run = "posescope run demo --frames 1 -o a.jsonl -b ane-sim ", huge = ":mean=0:std=1e-5";
  sh(run + "-m " + network("simcc17") + huge, 2);
  EXPECT_THAT(last.err, HasSubstr("simcc17.onnx, adjusted fails on ane-sim: layer '/stem/"));
  sh(run + "--detector " + network("yolox") + huge, 2);
  EXPECT_THAT(last.err, HasSubstr("the detector fails on ane-sim: layer '"));
  EXPECT_FALSE(fs::exists(folder / "a.jsonl"));
  sh("posescope infer -b ane-sim -i @fill~f32~1e6 -o out " + network("simcc17"));
  EXPECT_THAT(last.err, HasSubstr("warning: on ane-sim, layer '/stem/"));
}

TEST_F(Truthful, OnlyADamagedVideoIsCalledDamaged) {
  const std::string video = "ff -f lavfi -i testsrc2=s=128x96:d=2.4 ", sound = "-f lavfi -i sine=d=4 ";
  sh(video + sound + "-g 1 sound.mkv; head -c $(($(wc -c < sound.mkv) / 2)) sound.mkv > cut.mkv; " + video +
     "-output_ts_offset 100 late.mkv; " + video + sound + "sound.mp4; " + video + sound + "a.flv; " + video + sound +
     "a.ts; " + video + sound + "a.avi");
  for (const char* whole : {"sound.mkv", "late.mkv", "sound.mp4", "a.flv", "a.ts", "a.avi"}) {
    EXPECT_GE(poses(whole).size(), 61) << whole;
    EXPECT_THAT(last.err, Not(HasSubstr("warning"))) << whole;
  }
  EXPECT_EQ(open_source(SourceSpec(folder / "late.mkv"), {})->info.frames, 60);
  poses("cut.mkv");
  EXPECT_THAT(last.err, HasSubstr("cut short"));
}

TEST_F(Truthful, AFrameThatTheDecoderPatchedUpIsNamed) {
  sh("ff -f lavfi -i testsrc2=s=320x240 -frames:v 9 -g 1 a.mp4");
  const std::vector<std::string> packet =
      split(split(sh("ffprobe -v error -show_entries packet=size,pos -of csv=p=0 a.mp4"), '\n').at(4), ',');
  const size_t size = std::stoul(packet.at(0));
  write_file(folder / "a.mp4",
             contents(folder / "a.mp4").replace(std::stoul(packet.at(1)) + size / 2, size / 4, size / 4, '\xff'));
  EXPECT_EQ(poses("a.mp4").size(), 10);
  EXPECT_THAT(last.err, HasSubstr("frame 4 is damaged"));
}

TEST_F(Truthful, AnimationsGiveEveryFrameOrSayWhyNot) {
  sh("mkdir d; ff -f lavfi -i testsrc=s=64x64 -frames:v 5 -f apng d/a.png; convert -size 64x64 xc:red xc:blue a.tif; "
     "convert a.tif a.webp");
  EXPECT_EQ(poses("d/a.png").size(), 6);
  for (const char* source : {"d", "a.tif"}) {
    EXPECT_EQ(poses(source).size(), 2);
    EXPECT_THAT(last.err, HasSubstr("only the first of its frames")) << source;
  }
  refuses("posescope run a.webp -o -", "animated WebP");
}

TEST_F(Truthful, NoTwoPicturesShareACocoId) {
  make_picture();
  sh("mkdir d; for f in 1.png 1.webp 4.png a.png b.png COCO_val_3.png; do cp plain.png d/$f; done");
  std::map<std::string, int> ids;
  std::set<int> distinct;
  for (const Json& entry : Json::parse(sh("posescope run d -o - --format coco")))
    distinct.insert(ids[entry["file_name"]] = entry["image_id"]);
  EXPECT_EQ(distinct.size(), 6);
  EXPECT_THAT(ids, testing::IsSupersetOf(
                       {testing::Pair("1.png", 1), testing::Pair("4.png", 4), testing::Pair("COCO_val_3.png", 3)}));
}

TEST_F(Truthful, AFlagThatOnlyDrawsSaysSo) {
  sh("posescope run demo --frames 1 --angles -o angles.csv");
  EXPECT_THAT(last.err, HasSubstr("use --format angles"));
  sh("posescope run demo --frames 1 --angles --boxes -o a.png");
  EXPECT_THAT(last.err, Not(HasSubstr("warning")));
}

}  // namespace
}  // namespace posescope::test
