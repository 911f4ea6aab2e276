// Sources that can be read only once: streams, files behind a URL, and pipes.
#include <opencv2/imgcodecs.hpp>
#include <sys/socket.h>

#include "command.h"
#include "media/source.h"
#include "server.h"

namespace posescope::test {
namespace {

using testing::Not;

using Streams = Command;

Server::Handler answering(const std::string& bytes) {
  return [bytes](const std::string&, const Server::Send& send) { send(bytes); };
}

const std::string mjpeg_heading = "HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace; boundary=frame\r\n\r\n";

std::string mjpeg_part(cv::Size size) {
  cv::Mat picture(size, CV_8UC3);
  cv::randu(picture, 0, 255);
  std::vector<uchar> jpeg;
  cv::imencode(".jpg", picture, jpeg);
  return fmt::format("--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {}\r\n\r\n{}\r\n", jpeg.size(),
                     std::string(jpeg.begin(), jpeg.end()));
}

TEST_F(Streams, FramesAreTimedAsTheyArriveHoweverLateTheyAreRead) {
  std::string burst = mjpeg_heading;
  for (int i = 0; i < 25; ++i) burst += mjpeg_part({64, 64});
  const Server camera(answering(burst));
  std::atomic<int> arrivals = 0;
  const auto source = open_stream(SourceSpec(camera.url()), {}, {}, [&] { return 0.125 * arrivals++; });
  ASSERT_TRUE(eventually([&] { return arrivals == 25; })) << "before any is read";
  for (int i = 0; i < 25; ++i) EXPECT_EQ(source->read().value().time, 0.125 * i);
  EXPECT_FALSE(source->read());
  EXPECT_EQ(source->info.fps, 8);
}

TEST_F(Streams, RealTimeAndOscTakeOnlyTheNewestFrame) {
  std::string burst = mjpeg_heading;
  for (int i = 0; i < 200; ++i) burst += mjpeg_part({64, 64});
  const Server camera(answering(burst));
  EXPECT_EQ(poses(camera.url()).size(), 201);
  const auto [socket, port] = bind_loopback(SOCK_DGRAM);
  for (const std::string& flag : {std::string(" --realtime"), fmt::format(" -o osc://127.0.0.1:{}", port)}) {
    const std::vector<Json> lines = poses(camera.url() + flag);
    EXPECT_LT(lines.size(), 201) << flag;
    EXPECT_EQ(lines.back()["frame"], 199) << flag;
  }
  close(socket);
}

TEST_F(Streams, ANewSizeIsKeptAndNamed) {
  const Server camera(answering(mjpeg_heading + mjpeg_part({64, 48}) + mjpeg_part({64, 48}) + mjpeg_part({48, 96})));
  const auto lines = poses(camera.url());
  ASSERT_EQ(lines.size(), 4);
  EXPECT_FALSE(lines[2].contains("width"));
  EXPECT_EQ(lines[3]["width"], 48);
  EXPECT_EQ(lines[3]["height"], 96);
  EXPECT_THAT(last.err, HasSubstr("from 64×48 to 48×96 at frame 2"));
}

TEST_F(Streams, AHalfDeliveredVideoIsAnUnfinishedJob) {
  for (const std::string name : {"a.mp4", "a.mkv", "a.ts"}) {
    sh("ff -f lavfi -i testsrc2=s=128x96 -frames:v 60 -g 1 -c:v libx264 -movflags faststart " + name);
    const std::string video = contents(folder / name),
                      heading = fmt::format("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n", video.size());
    const Server whole(answering(heading + video)), half(answering(heading + video.substr(0, video.size() / 2)));
    const auto lines = poses(whole.url());
    ASSERT_EQ(lines.size(), 61) << name;
    EXPECT_NEAR(lines[60]["time"], 59 / 25.0, 1e-3);
    EXPECT_THAT(last.err, Not(HasSubstr("warning"))) << name;
    const size_t delivered = lines_of(sh("posescope run -o - " + half.url(), 2)).size();
    EXPECT_THAT(delivered, testing::AllOf(testing::Gt(20), testing::Lt(40)));
    EXPECT_THAT(last.err, HasSubstr("broke off")) << name;
  }
}

TEST_F(Streams, ARefusalIsNamedAndSecretsAreNot) {
  const Server locked(answering("HTTP/1.0 401 Unauthorized\r\n\r\n")),
      camera(answering(mjpeg_heading + mjpeg_part({64, 64})));
  refuses("posescope run '" + locked.url() + "/a?user=me&pwd=hunter2' -o -", "wants a user name and password");
  EXPECT_THAT(last.err, Not(HasSubstr("hunter2")));
  EXPECT_EQ(poses("'" + camera.url() + "/a?pwd=hunter2'").at(0)["source"]["name"], camera.url() + "/a");
  for (const auto& [url, shown] :
       {std::pair{"rtsp://me:p@ss@cam:554/a", "rtsp://cam:554/a"},
        {"http://me:p/s#s@cam/a", "http://cam/a"},
        {"http://cam:80/a?mail=me@home&p=x", "http://cam:80/a"},
        {"http://[::1]:80/a@b", "http://[::1]:80/a@b"},
        {"rtsp://cam/user=me&Password=x&channel=1", "rtsp://cam/user=me&Password=…&channel=1"}})
    EXPECT_EQ(SourceSpec(url).shown_name(), shown);
}

TEST_F(Streams, AVideoOnStandardInputGivesTheFilesPoses) {
  make_video();
  const auto plain = poses("plain.mp4 --causal");
  sh("ff -i plain.mp4 -c copy a.mkv");
  for (const std::string command : {"cat a.mkv | posescope run - -o -", "cat a.mkv | posescope run /dev/stdin -o -",
                                    "posescope run <(cat a.mkv) -o -", "posescope run - --causal -o - < plain.mp4"}) {
    const auto lines = lines_of(sh(command));
    ASSERT_EQ(lines.size(), plain.size()) << command;
    EXPECT_EQ(lines[1]["people"], plain[1]["people"]) << command;
  }
  EXPECT_EQ(poses("- --frames 45 < \"$DEMO\"").at(36)["people"], poses("demo --frames 45").at(36)["people"])
      << "a file can be read again";
  refuses("ff -i \"$DEMO\" -c copy late.mp4; cat late.mp4 | posescope run - -o -", "index is at its end");
  refuses("cat a.mkv | posescope run - --zero-lag -o -", "needs a file");
}

}  // namespace
}  // namespace posescope::test
