// OpenCV's real V4L2 capture, on the camera of pretend_v4l2.cpp.
#include <opencv2/imgcodecs.hpp>

#include "base/output_file.h"
#include "command.h"
#include "live/player.h"
#include "media/cameras.h"
#include "server.h"

namespace posescope::test {
namespace {

const cv::Scalar orange(20, 120, 230), teal(160, 140, 30);

/// OpenCV discards a camera's first frame, so each list of frames here begins with a spare one.
class Cameras : public Command {
 protected:
  Cameras() {
    write_file(folder / "good", jpeg(orange));
    write_file(folder / "empty", "");
  }

  static std::string jpeg(const cv::Scalar& colour) {
    std::vector<uchar> bytes;
    cv::imencode(".jpg", cv::Mat(120, 160, CV_8UC3, colour), bytes);
    return {bytes.begin(), bytes.end()};
  }

  void connect(const std::string& frames, const std::string& modes = "MJPG 160 120 30") const {
    write_file(folder / "modes", modes);
    write_file(folder / "frames", frames);
    fs::remove(folder / "log");
  }

  static bool shows(const std::optional<Frame>& frame, const cv::Scalar& colour) {
    return frame && cv::norm(frame->image, cv::Mat(frame->image.size(), CV_8UC3, colour), cv::NORM_INF) <= 4;
  }

  /// The three files of `run_0` are whole.
  void expect_saved(size_t frames) {
    const std::vector<Json> lines = lines_of(contents(folder / "a.jsonl"));
    ASSERT_EQ(lines.size(), 1 + frames);
    size_t people = 0;
    for (const Json& line : lines) people += line.value("people", Json::array()).size();
    EXPECT_GE(people, 1) << "the box gives one person, in the first frame and its repeats";
    EXPECT_EQ(split(contents(folder / "a.csv"), '\n').size(), 2 + 33 * people);
    EXPECT_EQ(sh("ffprobe -v error -count_frames -show_entries stream=nb_read_frames -of csv=p=0 a.mp4"),
              std::to_string(frames) + "\n");
  }

  const std::string run_0 = "ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD='" PRETEND_V4L2
                            "' posescope run 0 --box 10,10,90,90 -o a.jsonl -o a.csv -o a.mp4";
  Variable camera{"PRETEND_CAMERA", folder.path};
};

TEST_F(Cameras, ADamagedFrameIsSkippedAndCounted) {
  const std::string whole = jpeg(teal);
  write_file(folder / "other", whole + std::string(50, '\0'));  // many cameras pad their frames
  write_file(folder / "cut", whole.substr(0, whole.size() - 100));
  write_file(folder / "noise", "no picture \xff\xd9");
  connect("good empty good cut noise empty other good");
  const auto source = open_source("0", {});
  for (const cv::Scalar& colour : {orange, teal, orange}) EXPECT_TRUE(shows(source->read(), colour));
  EXPECT_EQ(source->info.damaged, 4);
  EXPECT_EQ(source->read()->index, 3);
}

TEST_F(Cameras, AWholeFrameOfAnyLengthIsKept) {
  std::string frames = "good";
  for (int extra = 0; extra < 8; ++extra) {
    write_file(folder / std::to_string(extra),
               jpeg(teal).insert(2, std::string("\xff\xfe\0", 3) + char(2 + extra) + std::string(extra, 'c')));
    frames += fmt::format(" {} 0 {}", extra, extra);
  }
  connect(frames);
  const auto source = open_source("0", {});
  for (int frame = 0; frame < 24; ++frame) EXPECT_TRUE(shows(source->read(), teal)) << frame;
  EXPECT_EQ(source->info.damaged, 0);
}

TEST_F(Cameras, RunKeepsEveryFileAfterDamagedFramesAndAnUnplugging) {
  connect("good good empty good empty empty good");
  sh(run_0 + " --frames 4");
  EXPECT_THAT(last.err, HasSubstr("Pretend camera: 3 damaged frames skipped"));
  expect_saved(4);

  connect("good good good unplug");
  refuses(run_0, "it may have been unplugged");
  expect_saved(2);

  connect("good good empty");
  sh(run_0, 2);
  EXPECT_THAT(last.err, HasSubstr("gives only damaged frames"));
  expect_saved(1);
}

TEST_F(Cameras, CtrlCDuringTheWaitForAFrameIsAGoodEnd) {
  connect("good good good good stall");
  sh(run_0 +
     R"sh( & until [ $(cat a.jsonl | wc -l) = 4 ] || ! kill -0 $!; do sleep 0.02; done; kill -INT $!; wait $!)sh");
  EXPECT_THAT(last.err, HasSubstr("Interrupted after 3 frames"));
  expect_saved(3);
}

TEST_F(Cameras, AStallIsNamedAfterTwoShortWaits) {
  connect("good good stall");
  refuses(run_0, "Pretend camera stalled");
  EXPECT_EQ(contents(folder / "log"), "good\nstall\nwaited 1\nwaited 1\n");
  expect_saved(1);
}

TEST_F(Cameras, EveryPixelFormatHasTrueColours) {
  for (const auto& [code, name] : {std::pair{"NV12", "nv12"},
                                   {"NV21", "nv21"},
                                   {"YUYV", "yuyv422"},
                                   {"UYVY", "uyvy422"},
                                   {"YU12", "yuv420p"},
                                   {"RGB3", "rgb24"},
                                   {"BGR3", "bgr24"}}) {
    sh(fmt::format("ff -f lavfi -i color=0xe67814:160x120,format=rgb24 -frames:v 1 -pix_fmt {} -f rawvideo raw", name));
    connect("raw", fmt::format("{} 160 120 30", code));
    const auto source = open_source("0", {});
    EXPECT_EQ(source->info.encoding, code);
    EXPECT_TRUE(shows(source->read(), orange)) << code;
  }
}

TEST_F(Cameras, ARangeOfSizesListsTheUsualOnes) {
  write_file(folder / "raw", std::string(1280 * 720 * 2, 'x'));
  connect("raw", "YUYV 2592 1944 step");
  std::vector<CameraMode> expected;
  for (const cv::Size size : {cv::Size(2592, 1944), {1920, 1080}, {1280, 720}, {640, 480}, {320, 240}}) {
    for (const double fps : {90, 60, 30, 15}) expected.push_back({size, fps});
  }
  EXPECT_EQ(list_cameras().at(0).modes, expected);
  EXPECT_EQ(open_source("0", {})->info.size, cv::Size(1280, 720));
}

TEST_F(Cameras, AModeOpensInTheFormatThatHasIt) {
  write_file(folder / "raw", std::string(1280 * 720 * 2, 'x'));
  connect("raw", "YUYV 1280 720 5\nNV12 1280 720 30\nH264 1280 720 60");
  EXPECT_EQ(list_cameras().at(0).modes.size(), 2);
  EXPECT_EQ(open_source("0", {})->info.encoding, "NV12");
  EXPECT_EQ(open_source("0", {}, {{1280, 720}, 5})->info.encoding, "YUYV");
  EXPECT_EQ(open_source("0", {}, {{800, 600}, 30, true})->info.fps, 30) << "another camera's mode";
}

TEST_F(Cameras, ThePlayerCountsDamageAndReconnects) {
  connect("good good empty good unplug");
  std::atomic<int> frames = 0;
  Player player([&](const Delivery&) { ++frames; }, [] {});
  player.open("0");
  ASSERT_TRUE(eventually([&] { return player.status().state == PlayerStatus::State::failed; }));
  EXPECT_EQ(player.status().source.damaged, 1);
  EXPECT_TRUE(eventually([&] { return frames > 2; }));
}

TEST_F(Cameras, ThePlayerFindsItsCameraAgainUnderAnotherNumber) {
  connect("good good unplug");
  std::atomic<int> frames = 0;
  Player player(
      [&](const Delivery&) {
        if (++frames == 1) write_file(folder / "number", "2");
      },
      [] {});
  player.open("0");
  EXPECT_TRUE(eventually([&] { return frames > 1; }));
}

TEST_F(Cameras, ANetworkCameraGoesOnAfterADamagedFrameAndLeavesTheEnvironmentAlone) {
  const Server server([](const std::string&, const Server::Send& send) {
    send("HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace; boundary=frame\r\n\r\n");
    for (int frame = 0; frame < 40; ++frame) {
      const std::string bytes = frame == 30 ? "no picture" : jpeg(orange);
      send(fmt::format("--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {}\r\n\r\n{}\r\n", bytes.size(), bytes));
    }
  });
  std::atomic<int> frames = 0;
  Player player([&](const Delivery& delivery) { frames += delivery.segment == 1 ? 1 : 0; }, [] {});
  player.open(SourceSpec(server.url()));  // on its thread, the pretend library's setenv would abort
  ASSERT_TRUE(eventually([&] { return player.status().state == PlayerStatus::State::failed; }));
  EXPECT_EQ(frames, 39);
}

}  // namespace
}  // namespace posescope::test
