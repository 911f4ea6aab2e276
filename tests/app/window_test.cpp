#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "command.h"

namespace posescope::test {
namespace {

using WindowCommand = Command;

TEST_F(WindowCommand, SavesAScreenshotWithNoDisplay) {
  EXPECT_EQ(sh("mkdir d && posescope --directory d demo --frames 2 --size 1280x720 --screenshot s.png && "
               "identify -format %wx%h d/s.png"),
            "1280x720");
}

TEST_F(WindowCommand, AScreenshotOfAPipeOrInStudyEndsWithTheClip) {
  make_video();
  sh("ff -i plain.mp4 -c copy a.mkv; cat a.mkv | posescope - --screenshot pipe.png");
  sh("posescope plain.mp4 --study --screenshot study.png");
}

TEST_F(WindowCommand, NoPictureShowsAModelsFolder) {
  make_picture();
  for (const std::string place : {"home", "secret"}) {
    sh(fmt::format("mkdir {0}; cp -r {1} {0}/net; posescope run plain.png -m blazepose,{0}/net/ -o {0}.png", place,
                   checkpoint("simple").string()));
  }
  sh("cmp home.png secret.png");
}

TEST_F(WindowCommand, OpensAsSmallAsItIsAsked) {
  sh("posescope demo --frames 1 --size 800x560 --screenshot small.png");
  EXPECT_EQ(cv::imread(folder / "small.png").size(), cv::Size(800, 560));
}

TEST_F(WindowCommand, TextGrowsWithAWindowOf4K) {
  make_picture();
  for (const char* size : {"1920x1080", "3840x2160"})
    sh(fmt::format("posescope plain.png -b cpu --size {0} --screenshot {0}.png", size));
  cv::Mat small = cv::imread(folder / "1920x1080.png"), large = cv::imread(folder / "3840x2160.png");
  ASSERT_EQ(large.size(), cv::Size(3840, 2160));
  cv::resize(large, large, small.size(), 0, 0, cv::INTER_AREA);
  const cv::Rect menus(0, 0, 900, 56);
  EXPECT_LT(cv::norm(small(menus), large(menus), cv::NORM_L1) / (3 * menus.area()), 5);
}

}  // namespace
}  // namespace posescope::test
