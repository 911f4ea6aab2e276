#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>
#include <openssl/evp.h>

#include "base/output_file.h"
#include "command.h"
#include "pose/joint.h"

namespace posescope::test {
namespace {

using testing::AllOf;
using testing::Not;

class Report : public Command {
 protected:
  Report() { make_known(); }

  std::string page(const std::string& arguments, const std::string& file = "r.md") {
    sh(fmt::format("posescope report man.png --frames 1 {} -o {}", arguments, file));
    return contents(folder / file);
  }
};

TEST_F(Report, LeadsWithWhatIsWrong) {
  const std::string html = page("-m coarse.onnx:precision=float,coarse.onnx", "r.html");
  size_t place = 0;
  for (const char* part :
       {"can't be trusted", "does not agree with", "its scale is 2.7", "ms a frame", "<h2>Latency", "<h2>Agreement",
        "The worst layers", "<h2>Where the time goes", "<h2>The choice", "Choose coarse.onnx:precision=float on cpu"}) {
    place = html.find(part, place);
    ASSERT_NE(place, std::string::npos) << part << "\n" << html;
  }
  for (const char* outside : {"http:", "https:", "url(", "<script"}) EXPECT_THAT(html, Not(HasSubstr(outside)));
  EXPECT_THAT(html, Not(testing::ContainsRegex("src=\"[^d]|href=\"[^#]")));
}

TEST_F(Report, ALaneThatOverflowsIsAFinding) {
  // Such a deviation makes the pixels too large for float16.
  for (const char* backends : {"cpu,ane-sim", "ane-sim,cpu", "ane-sim"}) {
    EXPECT_THAT(page(fmt::format("-m {}:mean=0:std=1e-5 -b {}", network("simcc17"), backends)),
                AllOf(HasSubstr("on ane-sim was not measured, since it stops"), HasSubstr("It looks like an overflow"),
                      HasSubstr("on cpu | ")))
        << backends;
  }
}

TEST_F(Report, ASimulatedLaneIsNeverTheFastest) {
  EXPECT_THAT(page("-m blazepose -b ane-sim"),
              AllOf(Not(HasSubstr("ms a frame")), HasSubstr("not the Neural Engine's speed")));
}

TEST_F(Report, NamesStayTextAndLoseTheirFolders) {
  fs::copy(folder / "heatmaps.onnx", folder / "<img>|[a](b)@team.onnx");
  const std::string model = "--detector yolox.onnx -m \"$PWD\"/'<img>|[a](b)@team.onnx'";
  EXPECT_THAT(page(model, "r.html"), AllOf(HasSubstr("<td>&lt;img&gt;|[a](b)@team.onnx on cpu"), Not(HasSubstr("<img")),
                                           Not(HasSubstr(folder.path.string()))));
  EXPECT_THAT(page(model), HasSubstr("| `<img>\\|[a](b)@team.onnx` on cpu |"));
}

TEST_F(Report, ABaselineShowsWhatChanged) {
  page("--detector yolox.onnx -m heatmaps.onnx --json base.json");
  OrderedJson baseline = read_json(folder / "base.json");
  OrderedJson& lane = baseline["lanes"][0];
  lane["network_ms"] = {{"p50", 1e6}, {"p95", 1e6}};
  lane["frame_ms"] = {{"p50", 1e-6}, {"p95", 1e-6}};
  lane["agreement"]["verdict"] = "fail";
  write_file(folder / "base.json", baseline.dump());
  EXPECT_THAT(page("--detector yolox.onnx -m heatmaps.onnx --baseline base.json"),
              AllOf(HasSubstr("-100%, faster"), HasSubstr(", slower"), HasSubstr("fail to pass")));

  baseline["processor"] = "another";
  write_file(folder / "base.json", baseline.dump());
  EXPECT_THAT(page("--detector yolox.onnx -m bgr.onnx --baseline base.json"),
              AllOf(HasSubstr("in place of heatmaps.onnx on cpu"), HasSubstr("not comparable: another processor"),
                    Not(HasSubstr(", faster"))));
}

TEST_F(Report, ABaselinesApIsComparedOnTheSameLabelsAndNoOthers) {
  sh("mkdir pictures && cp man.png pictures/1.png && cp man.png pictures/2.png");
  OrderedJson labels{{"categories", {{{"id", 1}, {"name", "person"}, {"keypoints", coco_joints()}}}}};
  for (const int id : {1, 2}) {
    labels["images"].push_back({{"id", id}, {"file_name", fmt::format("{}.png", id)}});
    labels["annotations"].push_back({{"id", id},
                                     {"image_id", id},
                                     {"category_id", 1},
                                     {"area", 1e4},
                                     {"bbox", {0, 0, 100, 100}},
                                     {"keypoints", std::vector(51, 2)}});
  }
  write_file(folder / "labels.json", labels.dump());
  const std::string command = "posescope report pictures --labels labels.json -o r.md ";
  sh(command + "--frames 2 --json base.json && " + command + "--frames 2 --baseline base.json");
  EXPECT_THAT(contents(folder / "r.md"), HasSubstr("| AP | +0.000 (+0.000 to +0.000), within the noise"));
  sh(command + "--frames 1 --baseline base.json");
  EXPECT_THAT(contents(folder / "r.md"), HasSubstr("| AP | not comparable: other labels"));
}

TEST_F(Report, ComparesAnyTwoModelsAndEndsWithCodeThatNamesItsChoice) {
  const std::string text = page("-m blazepose,heatmaps.onnx --json r.json");
  const Json figures = read_json(folder / "r.json");
  EXPECT_EQ(figures["lanes"][1]["clip"]["people_a_frame"], 1);
  EXPECT_GT(figures["lanes"][1]["clip"]["distance_px"], 1);
  EXPECT_EQ(figures["choice"]["lane"], "blazepose on cpu");
  EXPECT_THAT(text,
              testing::EndsWith("```python\ntracker = posescope.Tracker(model=\"blazepose\", backend=\"cpu\")\n```\n"));
}

TEST_F(Report, RepeatedFramesAddNoJitter) {
  sh("ff -i \"$DEMO\" -frames:v 12 -vf crop=420:520:450:0 -c:v ffv1 once.mkv && ff -i once.mkv -vf fps=60 -c:v ffv1 "
     "twice.mkv");
  const auto jitter = [&](const char* clip) {
    return Json::parse(sh(fmt::format("posescope report {} -o r.md --json --frames 24 -b cpu,ane-sim",
                                      clip)))["lanes"][0]["clip"]["jitter_px"]
        .get<double>();
  };
  const double once = jitter("once.mkv");
  EXPECT_NEAR(jitter("twice.mkv"), once, 0.25 * once);
}

TEST_F(Report, ItsPicturesFollowPrivacy) {
  const auto colours = [&](const char* privacy) {
    const std::string html = page(fmt::format("-b cpu,ane-sim --privacy {}", privacy), "r.html");
    const size_t start = html.find("base64,") + 7;
    const std::string text = html.substr(start, html.find('"', start) - start);
    std::vector<uchar> jpeg(text.size());
    EVP_DecodeBlock(jpeg.data(), reinterpret_cast<const uchar*>(text.data()), static_cast<int>(text.size()));
    return cv::imdecode(jpeg, cv::IMREAD_GRAYSCALE);
  };
  const auto sharpness = [](const cv::Mat& picture) {
    cv::Mat curvature;
    cv::Sobel(picture(cv::Rect(700, 20, 80, 360)), curvature, CV_32F, 0, 2);  // The trees beside the man.
    return cv::norm(curvature, cv::NORM_L2SQR);
  };
  const double sharp = sharpness(colours("off"));
  for (const char* privacy : {"faces", "plain"}) EXPECT_LT(sharpness(colours(privacy)), sharp / 4) << privacy;
}

TEST_F(Report, AnEmulatedTimeSaysSoAndIsNeverTheFastest) {
  const std::string size = fmt::format("{:.1f} MB", static_cast<double>(fs::file_size(folder / "coarse.onnx")) / 1e6);
  EXPECT_THAT(page("-m coarse.onnx"), AllOf(HasSubstr(", emulated |"), HasSubstr(size), Not(HasSubstr("ms a frame"))));
  EXPECT_THAT(sh("posescope bench man.png --frames 1 -m coarse.onnx"),
              HasSubstr("emulated: not the speed of this " + size));
  EXPECT_THAT(sh("posescope bench man.png --frames 1 -m coarse.onnx:precision=float"), Not(HasSubstr("emulated")));
}

TEST_F(Report, ARefusalKeepsWhatWasThere) {
  write_file(folder / "r.md", "old");
  write_file(folder / "other.json", R"({"format": "posescope report", "lanes": [{}]})");
  refuses("posescope report demo -o r.pdf", "ends in .html or .md");
  refuses("posescope report demo -o r.md --baseline other.json", "not what posescope report --json saves");
  refuses("posescope report demo -o r.md -m lost.onnx", "lost.onnx");
  refuses("posescope report demo -o r.md -m bgr.onnx --json bgr.onnx", "bgr.onnx");
  EXPECT_EQ(contents(folder / "r.md"), "old");
  EXPECT_EQ(contents(folder / "bgr.onnx"), contents(known_network("bgr.onnx")));
}

}  // namespace
}  // namespace posescope::test
