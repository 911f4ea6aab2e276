// These are the files that users really bring. docs/formats.md gives the right result for each.

#include "base/output_file.h"
#include "command.h"
#include "media/source.h"

namespace posescope::test {
namespace {

using testing::AllOf;
using testing::Not;

class Inputs : public Command {
 protected:
  /// The one person's joints, in frame 0, are on average within `pixels` of the plain input's.
  void expect_like(const std::vector<Json>& plain, const std::string& file, double pixels, double scale = 1) {
    const std::vector<Json> got = poses("'" + file + "'");
    ASSERT_EQ(got.size(), plain.size()) << file;
    ASSERT_EQ(got[1]["people"].size(), 1) << file;
    double sum = 0;
    for (int joint = 0; joint < 33; ++joint) {
      const Json &a = plain[1]["people"][0]["keypoints"][joint], &b = got[1]["people"][0]["keypoints"][joint];
      sum +=
          std::hypot(a[0].get<double>() - b[0].get<double>() / scale, a[1].get<double>() - b[1].get<double>() / scale);
    }
    EXPECT_LE(sum / 33, pixels) << file;
    EXPECT_THAT(last.err, testing::Not(HasSubstr("warning"))) << file;
  }
};

TEST_F(Inputs, RotatedAndAnamorphicVideosAreUpright) {
  make_video();
  const auto plain = poses("plain.mp4");
  for (const auto& [turn, degrees] : {std::pair{"transpose=1", 90}, {"hflip,vflip", 180}, {"transpose=2", 270}}) {
    // FFmpeg 6 changed how a rotation is set. Its own player is the judge of what is upright.
    sh(
        fmt::format("ff -i plain.mp4 -vf {0} -qp 0 t.mp4 && {{ ff -display_rotation {1} -i t.mp4 -c copy r.mp4 || ff "
                    "-i t.mp4 -c copy -metadata:s:v rotate={1} r.mp4; }} && ff -i r.mp4 -qp 0 judged.mp4",
                    turn, degrees));
    expect_like(plain, "judged.mp4", 0);
    expect_like(plain, "r.mp4", 0);
  }
  sh("ff -i plain.mp4 -vf scale=360:640,setsar=4/3 -crf 12 narrow.mp4");
  expect_like(plain, "narrow.mp4", 4);
  EXPECT_EQ(poses("narrow.mp4")[0]["source"]["width"], 480);
}

TEST_F(Inputs, TimesAreTrueWithBFramesAndAVariableRate) {
  make_video();
  for (const char* codec : {"libx264", "libx265 -x265-params log-level=none"}) {
    sh(fmt::format("ff -i plain.mp4 -vf 'setpts=N*N/30/TB' -fps_mode vfr -c:v {} -bf 3 v.mp4", codec));
    const auto lines = poses("v.mp4");
    ASSERT_EQ(lines.size(), 7);
    for (int n = 0; n < 6; ++n) EXPECT_NEAR(lines[n + 1]["time"], n * n / 30.0, 1e-4);
  }
}

TEST_F(Inputs, EveryCodecWorksAndItsExportPlays) {
  make_video();
  const auto plain = poses("plain.mp4");
  for (const auto& [options, file] :
       {std::pair{"-c:v libx265 -x265-params log-level=none -crf 14 -pix_fmt yuv420p10le", "a.MOV"},
        {"-c:v libvpx-vp9 -crf 14 -cpu-used 5", "a.webm"},
        {"-c:v libsvtav1 -crf 14 -preset 12", "a.mkv"},
        {"-vf 'split[a][b];[a]palettegen[p];[b][p]paletteuse'", "a.gif"},
        {"-c:v mjpeg -q:v 2", "a.avi"},
        {"-vf format=yuv444p,crop=479:639:0:0 -crf 12", "odd.mp4"}}) {
    sh(fmt::format("ff -i plain.mp4 {} {}", options, file));
    expect_like(plain, file, 6);
    EXPECT_EQ(sh(fmt::format("posescope run {} -o out.mp4 && ffprobe -v error -count_frames -show_entries "
                             "stream=nb_read_frames,pix_fmt -of csv=p=0 out.mp4",
                             file)),
              "yuv420p,6\n");
  }
  sh("ff -i plain.mp4 -vf scale=2880:3840 -preset ultrafast 4k.mp4");
  expect_like(plain, "4k.mp4", 6, 6);
}

TEST_F(Inputs, SeekingGivesTheSameFramesAsReading) {
  for (const std::string name : {"a.mp4", "a.avi", "a.ts", "a.gif"}) {
    sh("ff -f lavfi -i testsrc=s=98x66:r=30 -frames:v 90 -g 12 -bf 2 " + name);
    const auto source =
        open_source(SourceSpec(folder / name), [](const std::string& warning) { ADD_FAILURE() << warning; });
    std::vector<Frame> frames;
    while (const auto frame = source->read()) frames.push_back(*frame);
    ASSERT_EQ(frames.size(), 90) << name;
    for (const int index : {50, 13, 14, 89, 0, 60}) {
      source->seek(index);
      const Frame frame = source->read().value();
      EXPECT_EQ(frame.index, index);
      EXPECT_NEAR(frame.time, frames[index].time, 1e-6) << name;
      EXPECT_EQ(cv::norm(frame.image, frames[index].image), 0) << name << " " << index;
    }
  }
}

TEST_F(Inputs, PicturesOfEveryKindGiveThePlainPoses) {
  make_picture();
  const auto plain = poses("plain.png");
  sh("convert plain.png -quality 98 -colorspace CMYK cmyk.jpg; convert plain.png PNG48:deep.png; convert plain.png "
     "PNG8:palette.png; convert plain.png -colorspace Gray grey.png;"
     "convert plain.png -alpha set -region 60x60+0+0 -alpha transparent +region PNG32:clear.png; convert plain.png "
     "-quality 98 a.webp; convert plain.png -rotate 270 -quality 98 turned.jpg");
  const std::string exif(
      "\xff\xe1\0\x22"
      "Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0",
      36);  // orientation 6
  write_file(folder / "turned.jpg", contents(folder / "turned.jpg").insert(2, exif));
  for (const char* file : {"cmyk.jpg", "deep.png", "clear.png", "a.webp"}) expect_like(plain, file, 3);
  sh("convert turned.jpg -auto-orient -strip upright.png");
  const auto upright = poses("upright.png");
  EXPECT_EQ(upright[0]["source"]["width"], 480);
  expect_like(upright, "turned.jpg", 0);
  for (const char* file : {"palette.png", "grey.png"}) expect_like(plain, file, 8);  // these lose colour
}

TEST_F(Inputs, NamesAreOnlyNames) {
  make_picture();
  make_video();
  const auto picture = poses("plain.png"), video = poses("plain.mp4");
  for (const std::string name : {"é 舞 100%s", "clip%04d", "concat:a"}) {
    fs::copy(folder / "plain.png", folder / (name + ".PNG"));
    fs::copy(folder / "plain.mp4", folder / (name + ".MP4"));
    expect_like(picture, name + ".PNG", 0);
    expect_like(video, name + ".MP4", 0);
  }
}

TEST_F(Inputs, AFolderGoesInNaturalOrderAndSkipsWhatIsNoPicture) {
  sh("mkdir d; cd d; ff -f lavfi -i color=s=64x64 -frames:v 1 2.png; cp 2.png 10.png; for f in .DS_Store ._x.jpg "
     "notes.txt 3.jpg; do echo junk > $f; done");
  const auto lines = poses("d");
  ASSERT_EQ(lines.size(), 3);
  EXPECT_EQ(lines[1]["file"], "2.png");
  EXPECT_EQ(lines[2]["file"], "10.png");
  EXPECT_THAT(last.err, testing::AllOf(HasSubstr("3.jpg"), HasSubstr("skipped"), testing::Not(HasSubstr("._x"))));
  EXPECT_EQ(poses("d/%d.png").size(), 3);
}

TEST_F(Inputs, AVideoCutShortGivesItsFramesAndAWarning) {
  for (const std::string name : {"v.mp4", "v.mkv"}) {
    sh("ff -f lavfi -i testsrc2=s=128x96 -frames:v 60 -g 1 -movflags faststart " + name + "; head -c $(($(wc -c < " +
       name + ") / 2)) " + name + " > cut" + name);
    EXPECT_THAT(poses("cut" + name).size(), testing::AllOf(testing::Gt(20), testing::Lt(40)));
    EXPECT_THAT(last.err, HasSubstr("cut short"));
  }
}

TEST_F(Inputs, WhatCannotBeReadGetsOneLine) {
  sh(R"(: > empty.mp4; yes text | head -c 9000 | tee notes.txt > junk.mp4; printf '\0\0\0\30ftypheic\0\0\0\0mif1heic' > a.HEIC; printf 'P6 30000 30000 255 ' > huge.ppm; ln -s loop.mp4 loop.mp4)");
  for (const auto& [file, cause] : {std::pair{"empty.mp4", "is empty"},
                                    {"gone.mp4", "No such file"},
                                    {"loop.mp4", "symbolic links"},
                                    {"junk.mp4", "no video"},
                                    {"notes.txt", "is text"},
                                    {"a.HEIC", "HEIC"},
                                    {"huge.ppm", "past the limit"},
                                    {"61", "not connected"}}) {
    refuses(fmt::format("posescope run {} -o out.jsonl", file), cause);
    EXPECT_THAT(last.err, HasSubstr(file));
  }
  EXPECT_FALSE(fs::exists(folder / "out.jsonl"));
}

TEST_F(Inputs, OnlyADamagedVideoIsCalledDamaged) {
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

TEST_F(Inputs, AFrameThatTheDecoderPatchedUpIsNamed) {
  sh("ff -f lavfi -i testsrc2=s=320x240 -frames:v 9 -g 1 a.mp4");
  const std::vector<std::string> packet =
      split(split(sh("ffprobe -v error -show_entries packet=size,pos -of csv=p=0 a.mp4"), '\n').at(4), ',');
  const size_t size = std::stoul(packet.at(0));
  write_file(folder / "a.mp4",
             contents(folder / "a.mp4").replace(std::stoul(packet.at(1)) + size / 2, size / 4, size / 4, '\xff'));
  EXPECT_EQ(poses("a.mp4").size(), 10);
  EXPECT_THAT(last.err, HasSubstr("frame 4 is damaged"));
}

TEST_F(Inputs, AnimationsGiveEveryFrameOrSayWhyNot) {
  sh("mkdir d; ff -f lavfi -i testsrc=s=64x64 -frames:v 5 -f apng d/a.png; convert -size 64x64 xc:red xc:blue a.tif; "
     "convert a.tif a.webp");
  EXPECT_EQ(poses("d/a.png").size(), 6);
  for (const char* source : {"d", "a.tif"}) {
    EXPECT_EQ(poses(source).size(), 2);
    EXPECT_THAT(last.err, HasSubstr("only the first of its frames")) << source;
  }
  refuses("posescope run a.webp -o -", "animated WebP");
}

TEST_F(Inputs, AJpegThatIsCutShortIsNamedAndOneWithAnOddEndIsNot) {
  make_picture();
  for (const std::string kind : {"None", "Plane"}) {
    sh("convert plain.png -interlace " + kind + " whole.jpg");
    const std::string whole = contents(folder / "whole.jpg"), cut = whole.substr(0, whole.size() * 6 / 10);
    const Json people = poses("whole.jpg")[1]["people"];
    for (const std::string& odd : {whole.substr(0, whole.size() - 2), whole + "a motion photo's video"}) {
      write_file(folder / "a.jpg", odd);
      EXPECT_EQ(poses("a.jpg").at(1)["people"], people) << kind;
    }
    for (const std::string& broken : {cut, cut + std::string(whole.size() - cut.size(), '\0')}) {
      write_file(folder / "a.jpg", broken);
      sh("posescope run a.jpg -o -", 2);
      EXPECT_THAT(last.err, HasSubstr("a.jpg: the picture is cut short")) << kind;
    }
  }
}

TEST_F(Inputs, NumbersThatASeriesLacksLeaveAGapInItsTime) {
  sh("ff -ss 3.1 -i \"$DEMO\" -frames:v 6 -vf scale=442:-2 f_%04d.png; rm f_0003.png f_0004.png");
  const std::vector<Json> lines = poses("f_%04d.png -o a.jsonl -o a.png");
  ASSERT_EQ(lines.size(), 5);
  EXPECT_NEAR(lines[4]["time"], 5 / 30.0, 1e-6);
  EXPECT_EQ(poses("f_%04d.png --start 0.1")[1]["file"], "f_0005.png");
  // Release 0.1.0 closed the gap, and its results must still land on their own pictures.
  sh("sed 's/0.133333/0.066667/; s/0.166667/0.1/' a.jsonl > old.jsonl; posescope run old.jsonl -o old.png; cmp a.png "
     "old.png");
}

TEST_F(Inputs, AFolderOfVideosSaysHowToRunThem) {
  sh("mkdir d; cp \"$DEMO\" d/a.mp4");
  refuses("posescope run d -o a.csv", "has videos, but no pictures; name each as a source, as in d/*.mp4");
}

}  // namespace
}  // namespace posescope::test
