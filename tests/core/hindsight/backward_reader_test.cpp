#include "hindsight/backward_reader.h"

#include "poses.h"
#include "support.h"

namespace posescope::test {
namespace {

class ReadingBackwards : public testing::Test {
 protected:
  /// Makes a video, and reads it forwards.
  void make(const std::string& name, const std::string& options) {
    ASSERT_EQ(shell(folder, "ffmpeg -f lavfi -i testsrc2=s=96x64:r=30:d=20 " + options + " " + name).status, 0);
    spec = SourceSpec(folder / name);
    const auto source = open_source(spec, ignore_warning);
    known = std::make_unique<ResultFile>(Header{source->info, {{"model", "cpu", "", pose_at({}).skeleton}}});
    pictures.clear();
    while (const std::optional<Frame> frame = source->read()) {
      known->put({*frame});
      pictures.push_back(frame->image.clone());
    }
  }

  Folder folder;
  SourceSpec spec;
  std::unique_ptr<ResultFile> known;
  std::vector<cv::Mat> pictures;
};

TEST_F(ReadingBackwards, GivesTheVeryFramesOfTheForwardReading) {
  const std::string uneven = "-vf \"select='mod(n,7)'\" -fps_mode vfr";
  for (const auto& [name, options] : std::map<std::string, std::string>{
           {"a.mp4", "-g 100"}, {"uneven.mkv", uneven}, {"a.ts", ""}, {"a.avi", "-bf 2"}, {"a.gif", ""}}) {
    make(name, options);
    BackwardReader reader(spec, *known, [](const std::string& warning) { ADD_FAILURE() << warning; });
    for (int64_t index = std::ssize(pictures) - 1; index >= 0; index -= index % 50 == 20 ? 11 : 1) {
      const std::optional<Frame> frame = reader.read(index);
      ASSERT_TRUE(frame) << name << " " << index;
      ASSERT_EQ(cv::norm(frame->image, pictures[index]), 0) << name << " " << index;
    }
  }
}

TEST_F(ReadingBackwards, AVideoThatIsGoneGivesOneWarning) {
  make("a.mp4", "");
  fs::remove(folder / "a.mp4");
  int warnings = 0;
  BackwardReader reader(spec, *known, [&](const std::string&) { ++warnings; });
  EXPECT_FALSE(reader.read(500) || reader.read(3));
  EXPECT_EQ(warnings, 1);
}

}  // namespace
}  // namespace posescope::test
