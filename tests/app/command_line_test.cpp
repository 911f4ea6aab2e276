#include "command.h"

namespace posescope::test {
namespace {

using CommandLine = Command;

TEST_F(CommandLine, MistakesNameTheirCause) {
  refuses("posescope run demo -o - -b gpu", "the backends are cpu,");
  refuses("posescope run demo -o - -m blaze", "the models are blazepose");
  refuses("POSESCOPE_DATA=. posescope run \"$DEMO\" -o -", "the built-in model is missing");
  refuses("HF_HUB_OFFLINE=1 posescope models pull owner/none", "HF_HUB_OFFLINE");
  refuses("posescope run", "source is required");
  refuses("QT_QPA_PLATFORM=offscreen posescope modles --frames 1", "modles: No such file or command");
  refuses("posescope gone.mp4 --frames 1 --screenshot s.png", "gone.mp4: No such file");
  EXPECT_TRUE(fs::exists(folder / "s.png"));
  if (!std::ranges::find(all_backends(), "ane", &Backend::name)->unavailable_reason().empty())
    refuses("posescope run demo -o - -b ane", "ane is unavailable: ");
}

TEST_F(CommandLine, NoOptionTakesANanForANumber) {
  for (const std::string option : {"--confidence", "--start", "--end", "--height", "--capture-rate"})
    refuses("posescope run demo --frames 1 -o a.png " + option + " nan", option + ": it takes a number from");
  refuses("posescope bench --frames 1 --fps nan", "from 0.1 to 1000");
}

TEST_F(CommandLine, EveryHelpHasAnExample) {
  for (const std::string command : {"", "run", "summary", "bench", "validate", "infer", "diff", "inspect", "export",
                                    "models", "models pull", "backends"}) {
    EXPECT_THAT(sh("posescope " + command + " --help"), HasSubstr("Example: posescope " + command));
  }
}

TEST_F(CommandLine, SmoothingIsTheDefaultAndTheLastFlagWins) {
  make_video();
  const auto people = [&](const std::string& flags) { return poses("plain.mp4 " + flags).back()["people"]; };
  const Json smoothed = people("--smooth"), raw = people("--no-smooth");
  EXPECT_NE(smoothed, raw);
  EXPECT_EQ(people(""), smoothed);
  EXPECT_EQ(people("--no-smooth --smooth"), smoothed);
  EXPECT_EQ(people("--smooth --no-smooth"), raw);
}

TEST_F(CommandLine, ACommaLocaleStillWritesPoints) {
#ifndef __APPLE__  // macOS comes with this locale
  if (shell(folder, "PATH=$REAL_PATH; localedef -i de_DE -f UTF-8 ./de_DE.UTF-8").status != 0)
    GTEST_SKIP() << "needs localedef and its sources";
#endif
  make_picture();
  const std::string run =
      "posescope run plain.png --box 100.5,90,250,480 -o a.png -o a.csv -o a.json && cat a.csv a.json";
  const std::string german = "export LOCPATH=$PWD LC_ALL=de_DE.UTF-8; ";
  ASSERT_EQ(sh(german + "env printf %.1f 1"), "1,0");
  EXPECT_EQ(sh(german + run), sh(run));
}

}  // namespace
}  // namespace posescope::test
