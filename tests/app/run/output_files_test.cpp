// However a run ends, what was there before survives, and so does what can't be made again.
#include <csignal>
#include <fcntl.h>
#include <opencv2/core.hpp>
#include <unistd.h>

#include "command.h"
#include "media/source.h"
#include "results/result_file.h"
#include "server.h"

namespace posescope::test {
namespace {

using testing::AllOf;
using testing::Gt;

class OutputFiles : public Command {
 protected:
  int frames_in(const std::string& video) {
    return std::stoi(sh("ffprobe -v error -count_frames -show_entries stream=nb_read_frames -of csv=p=0 " + video));
  }
  int lines_in(const std::string& file) { return static_cast<int>(std::ranges::count(contents(folder / file), '\n')); }

  /// Starts a long run, and sends Ctrl-C in its first pass.
  static std::string interrupted_in_the_first_pass(const std::string& arguments) {
    return "ff -stream_loop 99 -i \"$DEMO\" -c copy long.mp4; set -m; posescope run long.mp4 " + arguments +
           " 2> log & until grep -q '^pass 1' log || ! kill -0 $!; do sleep 0.05; done 2>/dev/null; kill -INT $!; "
           "wait $!; status=$?; cat log >&2; exit $status";
  }

  /// Starts a causal run, and sends the signal once a.jsonl has this many frames.
  static std::string signalled(const std::string& arguments, int frames, const std::string& signal) {
    return fmt::format(
        "set -m; posescope run --causal {} & until [ $(grep -c '^..frame.:' a.jsonl) -ge {} ] || ! kill -0 $!; do "
        "sleep 0.05; "
        "done 2>/dev/null; kill -{} $!; wait $!",
        arguments, frames, signal);
  }

  std::atomic<bool> stalled = false;
  Server camera{mjpeg_camera({noise(), noise()}, stalled)};

 private:
  static cv::Mat noise() {
    cv::Mat picture(96, 128, CV_8UC3);
    cv::randu(picture, 0, 255);
    return picture;
  }
};

TEST_F(OutputFiles, AKilledRecordingPlaysAllButItsLastTwoSeconds) {
  sh(signalled(camera.url() + " -o a.jsonl -o a.mp4 -o a.mov -o a.mkv -o a.csv", 100, "KILL"), 128 + 9);
  for (const char* video : {"a.mp4", "a.mov", "a.mkv"}) EXPECT_GT(frames_in(video), lines_in("a.jsonl") - 60) << video;
  EXPECT_EQ(open_source(SourceSpec(folder / "a.mp4"), {})->info.size, cv::Size(128, 96));
  EXPECT_EQ(sh("ls -A | xargs"), "a.jsonl a.mkv a.mov a.mp4 a.partial.csv\n");
}

TEST_F(OutputFiles, AClosedTerminalClosesEveryFile) {
  std::signal(SIGHUP, SIG_DFL);  // under nohup, the run would inherit its deafness and never end
  sh(signalled(camera.url() + " -o a.jsonl -o a.mp4 -o a.json", 10, "HUP"));
  EXPECT_EQ(sh("ffprobe -v error -show_entries stream=nb_frames -of csv=p=0 a.mp4"),
            fmt::format("{}\n", lines_in("a.jsonl") - 1))
      << "the video has its index";
  EXPECT_TRUE(Json::accept(contents(folder / "a.json")));
}

TEST_F(OutputFiles, AFullDiskKeepsTheRecordingSoFarAndTheOlderOne) {
  sh("echo old > a.mp4; ulimit -f 600; posescope run " + camera.url() + " -o a.mp4 -o a.jsonl", 2);
  EXPECT_THAT(last.err, AllOf(HasSubstr("a.partial.mp4"), HasSubstr("File too large")));
  EXPECT_EQ(contents(folder / "a.mp4"), "old\n");
  EXPECT_THAT(frames_in("a.partial.mp4"), AllOf(Gt(20), Gt(lines_in("a.partial.jsonl") - 60)));
}

TEST_F(OutputFiles, CtrlCWithHindsightKeepsTheOldFilesAndWhatWasRead) {
  sh("for f in a.jsonl a.csv a.mp4 m.csv; do echo old > $f; done");
  sh(interrupted_in_the_first_pass("-o a.jsonl -o a.csv -o a.mp4 -o m.csv --format jsonl,csv,mp4,motion"), 2);
  for (const char* name : {"a.partial.jsonl", "a.partial.csv", "a.partial.mp4", "m.partial.csv"})
    EXPECT_THAT(last.err, HasSubstr(name));
  for (const char* name : {"a.jsonl", "a.csv", "a.mp4", "m.csv"}) EXPECT_EQ(contents(folder / name), "old\n");
  EXPECT_GT(frames_in("a.partial.mp4"), 0);
  EXPECT_EQ(frames_in("a.partial.mp4"), lines_in("a.partial.jsonl") - 1);
}

TEST_F(OutputFiles, AVideoThatShrinksDuringTheFirstPassLeavesItsNumbersAsPartial) {
  sh("ff -stream_loop 99 -i \"$DEMO\" -c copy long.mkv; echo old > a.csv; "
     "posescope run long.mkv -o a.csv -o a.mp4 2> log & "
     "until grep -q '^pass 1' log || ! kill -0 $!; do sleep 0.05; done 2>/dev/null; : > long.mkv; wait $!",
     2);
  EXPECT_EQ(contents(folder / "a.csv"), "old\n");
  EXPECT_GT(lines_in("a.partial.csv"), 1);
}

TEST_F(OutputFiles, CtrlCOnAFileKeepsBothResults) {
  sh("posescope run demo --frames 2 -o op --format openpose; for f in a.jsonl a.csv a.mp4 f_0.png; do echo old > $f; "
     "done");
  sh(signalled("demo -o a.jsonl -o a.csv -o a.mp4 -o f_%d.png -o op --format jsonl,csv,mp4,png,openpose", 3, "INT"), 2);
  for (const char* name : {"a.partial.jsonl", "a.partial.csv", "a.partial.mp4", "f_partial", "op/demo_partial"})
    EXPECT_THAT(last.err, HasSubstr(name));
  for (const char* name : {"a.jsonl", "a.csv", "a.mp4", "f_0.png"}) EXPECT_EQ(contents(folder / name), "old\n");
  const int frames = lines_in("a.partial.jsonl") - 1;
  EXPECT_EQ(frames_in("a.partial.mp4"), frames);
  EXPECT_EQ(sh("for files in f_partial op/demo_partial 'op/*.json'; do ls $files | grep -c .; done"),
            fmt::format("{0}\n{0}\n2\n", frames));
}

TEST_F(OutputFiles, ASeriesIsNeverItsOwnInput) {
  sh("mkdir d; ff -f lavfi -i testsrc=s=64x64 -frames:v 3 d/%d.png; cp -r d before");
  refuses("posescope run d -o 'd/%d.png'", "also the input 1.png");
  refuses("posescope run d/2.png -o 'd/%d.png'", "also the input 2.png");
  refuses("posescope run d/2.png -o - >> d/2.png", "also the input");
  sh("diff -r d before");
}

TEST_F(OutputFiles, OldAndNewSeriesAreNeverMixed) {
  make_video();
  const std::string run = "posescope run plain.mp4 -o f_%d.png -o op --format png,openpose --dump h_%d.npy ";
  sh(run + "; touch op/other_keypoints.json; cp f_0.png first.png");
  refuses("ulimit -f 2; posescope run plain.mp4 --causal -o op -o a.jsonl --format openpose,jsonl", "File too large");
  sh("rm -f a.jsonl; posescope run plain.mp4 --boxes -o f_%d.png -o >(head -c 1 >/dev/null)", 2);
  sh("cmp f_0.png first.png");
  sh(run + "--frames 2");
  EXPECT_THAT(last.err, HasSubstr("f_previous"));
  EXPECT_EQ(sh("ls -d f_* h_* op/* | xargs; ls f_previous | xargs"),
            "f_0.png f_1.png f_previous h_0.npy h_1.npy h_previous op/other_keypoints.json "
            "op/plain_000000000000_keypoints.json op/plain_000000000001_keypoints.json\n"
            "f_2.png f_3.png f_4.png f_5.png\n");
}

TEST_F(OutputFiles, DescriptorsAreWrittenWhereTheyStand) {
  const std::string run = "posescope run demo --frames 2 ";
  EXPECT_EQ(lines_of(sh(run + "-o /dev/stdout | cat")).size(), 3);
  EXPECT_EQ(lines_of(sh(run + "-o >(cat) | cat")).size(), 3);
  sh("echo old > log; " + run + "-o /dev/stdout --format angles >> log");
  EXPECT_THAT(contents(folder / "log"), testing::StartsWith("old\nframe,"));
  sh(run + "-o - --format mp4 | cat > piped.mp4");
  EXPECT_EQ(frames_in("piped.mp4"), 2);
  refuses(run + "-o - -o /dev/stdout", "named twice");
  refuses(run + "-o - --format openpose", "needs a name");
  EXPECT_FALSE(fs::exists(folder / "-"));
}

TEST_F(OutputFiles, PermissionsAndLinksStay) {
  sh("touch a.csv a.jsonl a.mp4 f_0.png; chmod 640 *; mkdir d; ln -s d/new.json link.json; "
     "posescope run demo --frames 1 -o a.csv -o a.jsonl -o a.mp4 -o f_%d.png -o link.json");
  for (const char* name : {"a.csv", "a.jsonl", "a.mp4", "f_0.png"})
    EXPECT_EQ(fs::status(folder / name).permissions(), static_cast<fs::perms>(0640)) << name;
  EXPECT_TRUE(fs::is_symlink(folder / "link.json"));
  EXPECT_TRUE(Json::accept(contents(folder / "d/new.json")));
}

TEST_F(OutputFiles, AWordAfterAnOutputIsASource) {
  make_video();
  sh("cp plain.mp4 b.mp4; posescope run plain.mp4 -o '{name}.csv' b.mp4; cmp plain.mp4 b.mp4; sed s/plain/b/ plain.csv "
     "| cmp - b.csv");
  refuses("posescope run plain.mp4 -o a.csv b.mp4", "each source needs an output of its own");
  sh("cmp plain.mp4 b.mp4");
}

TEST_F(OutputFiles, AnUnfinishedResultNeverHasTheFinalName) {
  const std::string outputs = "demo -o a.jsonl -o op -o f_%d.jpg --format jsonl,openpose,png";
  sh("posescope run " + outputs + ",jsonl -o >(head -c 5000 >/dev/null)", 2);
  EXPECT_EQ(sh("ls -A"), "") << "a failed job drops its files";
  sh(signalled(outputs, 3, "INT"), 2);
  EXPECT_EQ(sh("ls -A | xargs"), "a.partial.jsonl f_partial op.demo_partial\n");
}

TEST_F(OutputFiles, TwoRunsOnOneOutputNeverSpoilEachOther) {
  const std::string first =
                        "echo old > a.jsonl; set -m; posescope run demo --causal -o a.jsonl -o f_%d.jpg & "
                        "until grep -q '^..frame.:' a.jsonl; do sleep 0.05; done 2>/dev/null; kill -STOP $!; ",
                    interrupt =
                        "; status=$?; kill -INT $!; kill -CONT $!; "
                        "while kill -0 $! 2>/dev/null; do sleep 0.05; done; exit $status";
  sh(first + "posescope run demo --frames 2 -o a.jsonl" + interrupt, 2);
  EXPECT_THAT(last.err, HasSubstr("a.jsonl: another job is still writing"));
  EXPECT_EQ(contents(folder / "a.jsonl"), "old\n");
  sh(first + "posescope run demo --frames 2 -o f_%d.jpg -o f_%d.png" + interrupt);
  EXPECT_EQ(sh("ls f_*.* | xargs"), "f_0.jpg f_0.png f_1.jpg f_1.png\n");
}

TEST_F(OutputFiles, ResultsThatAreCutInMidLineSaySo) {
  sh("posescope run demo --frames 3 -o a.jsonl; head -c $(($(wc -c < a.jsonl) - 100)) a.jsonl > cut.jsonl");
  for (const std::string command : {"summary ", "run -o - "}) {
    sh("posescope " + command + "cut.jsonl");
    EXPECT_THAT(last.err, AllOf(HasSubstr("cut.jsonl is cut short"), HasSubstr("2 frames")));
    sh("posescope " + command + "a.jsonl");
    EXPECT_THAT(last.err, testing::Not(HasSubstr("cut short")));
  }
}

TEST_F(OutputFiles, AnInterruptedPipeIsAnUnfinishedJob) {
  sh("ff -f lavfi -i testsrc=s=64x64:d=20 a.mkv; mkfifo pipe; echo old > a.csv");
  sh("exec 3<>pipe; head -c $(($(wc -c < a.mkv) * 9 / 10)) a.mkv >&3 & " +
         signalled("- -o a.jsonl -o a.csv <pipe", 3, "INT"),
     2);
  EXPECT_THAT(last.err, HasSubstr("a.partial.csv"));
  EXPECT_EQ(contents(folder / "a.csv"), "old\n");
}

TEST_F(OutputFiles, StandardInputIsLeftBlocking) {
  sh("ff -f lavfi -i testsrc=s=64x64:d=0.2 a.mkv");
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  const std::string video = contents(folder / "a.mkv");
  ASSERT_EQ(write(ends[1], video.data(), video.size()), std::ssize(video));
  close(ends[1]);
  EXPECT_EQ(poses(fmt::format("- <&{}", ends[0])).size(), 6);
  EXPECT_EQ(fcntl(ends[0], F_GETFL) & O_NONBLOCK, 0);
  close(ends[0]);
}

TEST_F(OutputFiles, ASourceThatShrinksMeanwhileReplacesNothing) {
  sh("ff -f lavfi -i testsrc2=s=320x240:d=8 -c:v mjpeg a.avi; mkdir d; ff -i a.avi -frames:v 30 d/%d.jpg");
  for (const auto& [source, harm] : {std::pair("a.avi", ": > a.avi"), {"d", "rm d/30.jpg"}}) {
    // The run stands still while its source is harmed, so that it can't finish first.
    sh(fmt::format("rm -f a.*jsonl; echo old > a.csv; set -m; posescope run {} --causal -o a.csv -o a.jsonl & "
                   "until [ -s a.jsonl ]; do sleep 0.02; done; kill -STOP $!; {}; kill -CONT $!; "
                   "while kill -0 $! 2>/dev/null; do sleep 0.05; done; wait $!",
                   source, harm),
       2);
    EXPECT_EQ(contents(folder / "a.csv"), "old\n") << source;
  }
}

TEST_F(OutputFiles, AnAnnotatedOutputIsNeverTakenForTheSource) {
  sh("posescope run demo --frames 3 -o poses.jsonl -o poses.mp4 -o direct.png; posescope run poses.jsonl -o again.png");
  sh("cmp direct.png again.png");
  make_video();
  make_picture();
  for (const std::string kind : {"mp4", "mkv", "png", "jpg"}) {
    const std::string source = "plain." + kind;
    sh("[ -e " + source + " ] || ff -i plain." + (kind == "mkv" ? "mp4 " : "png ") + source);
    sh(
        fmt::format("mkdir {0}; cp {1} gone.{0}; posescope run gone.{0} -o {0}/gone.jsonl -o {0}/gone.{0}; "
                    "rm gone.{0}; posescope run {0}/gone.jsonl -o a.png",
                    kind, source));
    EXPECT_THAT(last.err, HasSubstr("has a plain background")) << kind;
  }
  sh("posescope run plain.mp4 -o plain.jsonl -o direct.png; mv plain.mp4 take.mp4; mv plain.jsonl take.jsonl; "
     "posescope run take.jsonl -o again.png; cmp direct.png again.png");
}

TEST_F(OutputFiles, ABadOutputIsRefusedAndOldFilesSurvive) {
  make_video();
  const std::string video = contents(folder / "plain.mp4");
  refuses("ln -s plain.mp4 link.mp4; echo old > old.jsonl; posescope run plain.mp4 -o old.jsonl -o link.mp4",
          "also the input");
  refuses("posescope run plain.mp4 -o old.jsonl -o nowhere/a.csv", "no folder");
  refuses("posescope run plain.mp4 -o a.xyz", "--format takes jsonl");
  for (const std::string name : {"old.jsonl", "old.csv", "old.mp4"}) {
    refuses("echo old > " + name + "; ulimit -f 3; posescope run plain.mp4 --causal -o " + name,
            name);  // as on a full disk
    refuses("ulimit -f 3; posescope run plain.mp4 -o " + name, "is full");
    EXPECT_EQ(contents(folder / name), "old\n");
  }
  EXPECT_EQ(contents(folder / "plain.mp4"), video);
  EXPECT_EQ(sh("ls -A | xargs"), "link.mp4 old.csv old.jsonl old.mp4 plain.mp4\n");
}

TEST_F(OutputFiles, CtrlCClosesEveryFileAndAKillLeavesWholeLines) {
  const std::string start =
      "rm -f a.*; set -m; posescope run demo --causal -o a.jsonl -o a.mp4 -o a.json & until [ $(cat a.jsonl | wc -l) "
      "-gt 3 ]; "
      "do sleep 0.05; done; ";
  sh(start + "kill -INT $!; wait $!", 2);
  const size_t frames = lines_of(contents(folder / "a.partial.jsonl")).size() - 1;
  EXPECT_LT(frames, 230);
  EXPECT_EQ(sh("ffprobe -v error -count_frames -show_entries stream=nb_read_frames -of csv=p=0 a.partial.mp4"),
            std::to_string(frames) + "\n");
  EXPECT_TRUE(Json::accept(contents(folder / "a.partial.json")));
  sh(start + R"(kill -KILL $!; wait $!; printf '{"frame":999,"ti' >> a.jsonl)");
  const auto recording = ResultFile::open(folder / "a.jsonl", [](const std::string&) {});
  EXPECT_EQ(recording->results(2)[0].people.size(), 1);
  EXPECT_EQ(recording->results(999).size(), 0);
}

}  // namespace
}  // namespace posescope::test
