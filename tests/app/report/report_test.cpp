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
  for (const char* part : {"can't be trusted", "does not agree with", "its scale is 2.7", "ms a frame", "<h2>Latency",
                           "<h2>Agreement", "The worst layers", "<h2>Where the time goes"}) {
    place = html.find(part, place);
    ASSERT_NE(place, std::string::npos) << part << "\n" << html;
  }
  for (const char* outside : {"http", "src=", "href=", "url(", "<script"}) EXPECT_THAT(html, Not(HasSubstr(outside)));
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
