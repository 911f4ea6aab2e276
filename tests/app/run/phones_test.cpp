// Videos and photos as phones, browsers and camcorders save them.

#include <opencv2/core.hpp>

#include "base/output_file.h"
#include "command.h"
#include "media/source.h"

namespace posescope::test {
namespace {

using testing::Not;

class Phones : public Command {
 protected:
  std::vector<cv::Mat> pictures(const char* name) const {
    const auto source = open_source(SourceSpec(folder / name), ignore_warning);
    std::vector<cv::Mat> all;
    while (const std::optional<Frame> frame = source->read()) all.push_back(frame->image);
    return all;
  }

  /// The mean difference, in levels.
  static double distance(const cv::Mat& a, const cv::Mat& b) {
    return cv::norm(a, b, cv::NORM_L1) / static_cast<double>(3 * a.total());
  }

  /// Makes a copy of plain.mp4, which has 30 frames a second.
  void make_slow(int factor, int tag, const char* name) {
    sh(
        fmt::format("ff -itsscale {} -i plain.mp4 -c copy -metadata com.android.capture.fps={} -movflags "
                    "use_metadata_tags {}",
                    factor, tag, name));
  }

  std::string probe(const char* entries, const char* file) {
    return sh(fmt::format("ffprobe -v error -select_streams v -show_entries stream={} -of csv=p=0 {}", entries, file));
  }
};

TEST_F(Phones, SlowMotionIsInRealSecondsFromTheTagOrTheUser) {
  make_video();
  make_slow(8, 30, "slow.mp4");
  const auto plain = poses("plain.mp4"), tagged = poses("slow.mp4");
  EXPECT_THAT(last.err, HasSubstr("real seconds at 30 fps, from the file's tag"));
  EXPECT_EQ(tagged[0]["source"]["slow_motion"], Json({{"factor", 8.0}, {"from", "tag"}}));
  for (int n = 1; n <= 6; ++n) {
    EXPECT_EQ(tagged[n]["time"], plain[n]["time"]);
    EXPECT_EQ(tagged[n]["people"], plain[n]["people"]);
  }
  EXPECT_NEAR(poses("slow.mp4 --capture-rate 240").back()["time"], 5 / 240.0, 1e-6);
  EXPECT_THAT(last.err, HasSubstr("at 240 fps, as you gave it"));
  EXPECT_EQ(poses("slow.mp4 --start 0.1")[1]["frame"], 3);

  sh("posescope run slow.mp4 -o out.mp4");
  EXPECT_NEAR(std::stod(probe("duration", "out.mp4")), 8 * 6 / 30.0, 0.01) << "it plays as its source does";
  make_picture();
  refuses("posescope run plain.png --capture-rate 240 -o -", "only a video");
  refuses("posescope run plain.mp4 --capture-rate nan -o -", "a number from");
}

TEST_F(Phones, TheTagIsTheRateOfCaptureWhateverTheStampsSay) {
  make_video();
  for (const int factor : {4, 8}) {
    make_slow(factor, 240, "slow.mp4");
    EXPECT_NEAR(poses("slow.mp4").back()["time"], 5 / 240.0, 1e-4) << factor;
  }
}

TEST_F(Phones, ARateGivesSavedResultsTheVideosTimesThoughFramesWereDropped) {
  sh("ff -f lavfi -i testsrc=s=64x48:r=30:d=1 -vf 'select=not(between(n\\,10\\,14))' -fps_mode passthrough a.mp4");
  sh("posescope run a.mp4 -o a.jsonl");
  for (const std::string source : {"a.mp4", "a.jsonl"})
    EXPECT_NEAR(poses(source + " --capture-rate 240").back()["time"], 29 / 240.0, 2e-6) << source;
}

TEST_F(Phones, AnOrdinaryVideoThatDimLightSlowedKeepsItsTimes) {
  make_video();
  make_slow(2, 30, "dim.mp4");
  EXPECT_NEAR(poses("dim.mp4").back()["time"], 5 / 15.0, 1e-4);
  EXPECT_THAT(last.err, Not(HasSubstr("real seconds")));
}

TEST_F(Phones, SavedResultsAreDrawnOnTheirOwnFramesWhateverTheirRate) {
  make_video();
  make_slow(4, 30, "slow.mp4");
  // Results from before the tag was read have the times at which the video plays.
  sh("posescope run slow.mp4 --no-smooth -o direct.png && "
     "posescope run slow.mp4 --no-smooth --capture-rate 7.5 -o - | sed 's/,\"slow_motion\":{[^}]*}//' > old.jsonl && "
     "posescope run old.jsonl -o old.png && posescope run old.jsonl --capture-rate 120 -o new.png -o new.jsonl && "
     "cmp old.png new.png");
  EXPECT_LT(distance(pictures("old.png")[0], pictures("direct.png")[0]), 0.2);
  EXPECT_NEAR(lines_of(sh("cat new.jsonl")).back()["time"], 5 / 120.0, 1e-6);
}

TEST_F(Phones, ABrowsersRecordingHasItsTrueRateAndLength) {
  sh("ff -f lavfi -i testsrc=s=64x48:r=1000:d=0.12 -vf \"setpts='N*33.3+16*random(0)'\" -fps_mode passthrough "
     "-enc_time_base 1:1000 -c:v libvpx -live 1 -f webm - > live.webm && ff -i live.webm -c copy copy.webm");
  for (const char* name : {"live.webm", "copy.webm"}) {
    const SourceInfo info = open_source(SourceSpec(folder / name), ignore_warning)->info;
    EXPECT_NEAR(info.fps, 30, 0.2) << name;
    EXPECT_EQ(info.frames, 120) << name;
  }
}

/// Encodes a picture as BT.2100's PQ, with its white at 203 cd/m², in 16 bits.
cv::Mat as_pq(const cv::Mat& bgr) {
  cv::Mat light;
  bgr.convertTo(light, CV_32F, 1.0 / 255);
  cv::pow(light, 2.4, light);
  const cv::Matx33f to_bt2020(0.8956F, 0.0880F, 0.0164F, 0.0114F, 0.9195F, 0.0691F, 0.0433F, 0.3293F, 0.6274F);
  cv::transform(light, light, to_bt2020);
  for (float& value : cv::Mat_<float>(light.reshape(1))) {
    const double y = std::pow(value * 203 / 10000, 0.1593017578125);
    value = static_cast<float>(std::pow((0.8359375 + 18.8515625 * y) / (1 + 18.6875 * y), 78.84375));
  }
  light.convertTo(light, CV_16U, 65535);
  return light;
}

TEST_F(Phones, HdrHasTheColoursOfItsSource) {
  make_picture();
  const cv::Mat plain = pictures("plain.png")[0], pq = as_pq(plain);
  write_file(folder / "pq.raw", std::string(pq.datastart, pq.dataend));
  sh("ff -f rawvideo -s 480x640 -pix_fmt bgr48le -i pq.raw -vf scale=out_color_matrix=bt2020,format=yuv444p10le,"
     "setparams=color_primaries=bt2020:color_trc=smpte2084:colorspace=bt2020nc -c:v ffv1 hdr.mkv");
  EXPECT_LT(distance(pictures("hdr.mkv")[0], plain), 3);
}

TEST_F(Phones, TenBitsHaveTheColoursThatFFmpegGives) {
  for (const auto& [format, matrix, range] : {std::tuple{"yuv420p10le", "bt709", "tv"},
                                              {"yuv422p10le", "bt2020nc", "tv"},
                                              {"yuv420p10le", "smpte170m", "pc"}}) {
    // The colours are flat along each bar, so it doesn't matter how they are spread over the pixels.
    sh(
        fmt::format("ff -f lavfi -i pal100bars=s=112x16 -frames:v 1 -vf scale=70:18:flags=neighbor,setsar=1,format={},"
                    "setparams=colorspace={}:range={} -c:v ffv1 -y ten.mkv && "
                    "ff -i ten.mkv -vf scale=flags=neighbor+accurate_rnd+full_chroma_int,format=rgb24 -y ten.png",
                    format, matrix, range));
    EXPECT_LE(cv::norm(pictures("ten.mkv")[0], pictures("ten.png")[0], cv::NORM_INF), 1) << format << " " << matrix;
  }
}

TEST_F(Phones, InterlacedFootageHasCleanEdgesAndAllItsFrames) {
  sh("ff -f lavfi -i color=black:s=128x64:r=50:d=0.4 -f lavfi -i color=white:s=16x64:r=50 "
     "-filter_complex overlay=x=4*n:shortest=1 -qp 0 smooth.mp4 && "
     "ff -i smooth.mp4 -vf interlace=lowpass=0 -c:v libx264 -crf 5 -flags +ildct+ilme -f mpegts 00001.MTS");
  const auto fields = pictures("smooth.mp4"), frames = pictures("00001.MTS");
  ASSERT_EQ(frames.size(), 10);
  // Weaving the two fields puts 8 columns wrong in every other row, which is 8 levels on average.
  for (size_t n = 0; n < frames.size(); ++n) EXPECT_LT(distance(frames[n], fields[2 * n]), 1) << n;

  const auto source = open_source(SourceSpec(folder / "00001.MTS"), ignore_warning);
  for (const int64_t n : {7, 2, 9}) {
    source->seek(n);
    const Frame frame = source->read().value();
    EXPECT_NEAR(frame.time, static_cast<double>(n) / 25, 1e-6);
    EXPECT_LT(distance(frame.image, fields[2 * n]), 1) << n;
  }
}

TEST_F(Phones, AHeicPhotoIsItsJpeg) {
  make_picture();
  sh("convert plain.png -quality 95 plain.jpg && heif-enc -q 90 plain.jpg -o IMG.HEIC");
  EXPECT_LT(distance(pictures("IMG.HEIC")[0], pictures("plain.jpg")[0]), 2);
  EXPECT_EQ(poses("IMG.HEIC")[1]["people"].size(), 1);
}

TEST_F(Phones, AHeicPhotoIsTurnedByItsExifAsAJpegIs) {
  make_picture();
  sh("convert plain.png -resize 120x -quality 95 plain.jpg");
  for (const std::string& header : {std::string("MM\0*\0\0\0\10\0\1\1\22\0\3\0\0\0\1\0?\0\0\0\0\0\0", 26),
                                    std::string("II*\0\10\0\0\0\1\0\22\1\3\0\1\0\0\0?\0\0\0\0\0\0\0", 26)}) {
    const auto tagged = [&](char orientation) {
      return std::string(header).replace(header.find('?'), 1, 1, orientation);
    };
    const auto jpeg = [&](char orientation) {
      return contents(folder / "plain.jpg").insert(2, std::string("\xff\xe1\0\42Exif\0\0", 10) + tagged(orientation));
    };
    write_file(folder / "upright.jpg", jpeg(1));
    sh("heif-enc -q 90 upright.jpg -o upright.heic");
    const std::string upright = contents(folder / "upright.heic");
    for (char orientation = 1; orientation <= 8; ++orientation) {
      write_file(folder / "a.jpg", jpeg(orientation));
      write_file(folder / "a.heic", std::string(upright).replace(upright.find(tagged(1)), 26, tagged(orientation)));
      EXPECT_LT(distance(read_picture(folder / "a.heic"), read_picture(folder / "a.jpg")), 3) << int{orientation};
    }
    // An iPhone says it twice, in the container and in EXIF.
    write_file(folder / "a.jpg", jpeg(6));
    sh("heif-enc -q 90 a.jpg -o a.heic");
    EXPECT_LT(distance(read_picture(folder / "a.heic"), read_picture(folder / "a.jpg")), 3);
  }
}

TEST_F(Phones, LanesSideBySideFitCommonPlayersAndKeepTheirColours) {
  sh("ff -f lavfi -i color=0xd03050:s=2560x360:r=30,format=rgb24 -frames:v 1 wide.png && "
     "posescope run wide.png --backend cpu,cpu -o both.mp4");
  EXPECT_EQ(probe("width,height,color_range,color_space,color_transfer,color_primaries", "both.mp4"),
            "4096,288,tv,bt709,bt709,bt709\n");
  sh("ff -i both.mp4 -sws_flags accurate_rnd+full_chroma_int played.png");
  const cv::Rect part(1000, 100, 50, 50);
  EXPECT_LT(distance(pictures("played.png")[0](part), pictures("wide.png")[0](part)), 2.5);
}

}  // namespace
}  // namespace posescope::test
