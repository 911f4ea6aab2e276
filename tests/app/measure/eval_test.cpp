#include <opencv2/imgcodecs.hpp>

#include "backends/openvino/openvino.h"
#include "base/output_file.h"
#include "command.h"
#include "pose/skeleton.h"

namespace posescope::test {
namespace {

/// The labels are the program's own joints, so that a test can plant an error whose score it knows.
class Eval : public Command {
 protected:
  Eval() {
    make_picture();
    sh("mkdir pictures && cp plain.png pictures/1.png && cp plain.png pictures/2.png");
    const std::vector<Json> lines = poses("plain.png");
    const std::vector<std::string> names = lines[0]["lanes"][0]["joints"];
    Json keypoints;
    for (const std::string& name : coco_joints()) {
      const Json& joint = lines[1]["people"][0]["keypoints"][std::ranges::find(names, name) - names.begin()];
      for (const Json& value : {joint[0], joint[1], Json(2)}) keypoints.push_back(value);
    }
    labels["categories"] = {{{"id", 1}, {"name", "person"}, {"keypoints", coco_joints()}}};
    for (const int id : {1, 2}) {
      labels["images"].push_back(
          {{"id", id}, {"file_name", fmt::format("{}.png", id)}, {"width", 480}, {"height", 640}});
      labels["annotations"].push_back({{"id", id},
                                       {"image_id", id},
                                       {"category_id", 1},
                                       {"bbox", lines[1]["people"][0]["box"]},
                                       {"area", 40000},
                                       {"keypoints", keypoints}});
    }
  }

  std::string command(const std::string& options = "") const {
    write_file(folder / "labels.json", labels.dump());
    return "posescope eval pictures --labels labels.json " + options;
  }
  Json report(const std::string& options = "", int status = 0) {
    return Json::parse(sh(command("--json " + options), status));
  }

  Json labels;
};

TEST_F(Eval, GivesThePlantedErrorOfAJoint) {
  Json& wrist_x = labels["annotations"][0]["keypoints"][3 * 9];
  wrist_x = wrist_x.get<double>() + 20;
  const Json all = report(), &lane = all["lanes"][0];
  EXPECT_EQ(all["people"], 2);
  EXPECT_EQ(lane["ap"], 1);
  EXPECT_EQ(lane["joints"]["left_wrist"], Json({{"count", 2}, {"px", 10}, {"relative", 0.05}}));
  EXPECT_EQ(lane["joints"]["right_wrist"]["px"], 0);
  EXPECT_GT(lane["frame_ms"]["p50"], lane["network_ms"]["p50"]);
  EXPECT_THAT(sh(command()), HasSubstr("2 labelled people in 2 pictures"));
}

TEST_F(Eval, APictureThatCannotBeUsedIsMissedAndNamed) {
  for (const char* harm : {"rm pictures/2.png", "echo words >pictures/2.png", "ff -i plain.png -s 48x64 pictures/2.png",
                           "convert plain.png a.jpg; head -c 30000 a.jpg >pictures/2.png"}) {
    sh(harm);
    const Json all = report();
    EXPECT_THAT(last.err, HasSubstr("2.png")) << harm;
    EXPECT_EQ(all["missed"], Json({"2.png"}));
    EXPECT_EQ(all["lanes"][0]["ar"], 0.5);
    EXPECT_NEAR(all["lanes"][0]["ap"].get<double>(), 51.0 / 101, 1e-4);  // COCO samples 101 recalls
  }
  sh("rm pictures/*");
  refuses(command(), "none of the labelled pictures, such as 1.png");
}

TEST_F(Eval, LimitsSetTheStatus) {
  EXPECT_EQ(report("-b cpu,cpu --min-ap 1 --max-loss 0 --budget 1e6")["failures"], Json::array());
  EXPECT_THAT(report("--budget 0", 1)["failures"].dump(), HasSubstr("over the budget"));
  const std::string both = "-m blazepose," + checkpoint("simple").string();
  EXPECT_THAT(report(both + " --min-ap 0.5 --max-loss 0.5", 1)["failures"], testing::SizeIs(2));
  EXPECT_THAT(last.err, HasSubstr("under the first lane's"));
  refuses(command("--min-ap 57"), "from 0 to 1");
  refuses(command("--budget nan"), "from 0 up");
}

TEST_F(Eval, ALossThatWasNotMeasuredDoesNotPass) {
  refuses(command("--max-loss 0.1"), "needs a second model or backend");
  if (!std::ranges::find(all_backends(), "cpu-int8", &Backend::name)->unavailable_reason().empty())
    GTEST_SKIP() << "this processor has no int8 kernels";
  EXPECT_THAT(report("-b cpu,cpu-int8 --max-loss 0.1", 1)["failures"].dump(), HasSubstr("its loss was not checked"));
}

TEST_F(Eval, SavesAChartAndTheWorstPictures) {
  labels["annotations"][1]["keypoints"][0] = 0;
  sh(command("-b cpu,ane-sim --chart chart.pdf --worst worst --worst-count 1"));
  EXPECT_THAT(sh("pdftotext chart.pdf -"), testing::AllOf(HasSubstr("simulated"), HasSubstr("2 labelled people")));
  EXPECT_EQ(sh("ls worst"), "worst-01-2.jpg\n");
  EXPECT_GE(cv::imread(folder / "worst/worst-01-2.jpg").cols, 2 * 480);
  refuses(command("--chart pictures/1.png"), "also the input");
  refuses(command("--worst pictures"), "also the input");
}

TEST_F(Eval, TheWorstPicturesKeepPrivacy) {
  labels["annotations"][1]["keypoints"][0] = 0;
  const auto grass_detail = [&](const std::string& privacy) {
    sh(command("--worst-count 1 --worst worst --privacy " + privacy));
    const cv::Mat picture = cv::imread(folder / "worst/worst-01-2.jpg");
    const cv::Rect grass(0, picture.rows - 100, 50, 90);
    return cv::norm(picture(grass), picture(grass + cv::Point(2, 2)), cv::NORM_L1);
  };
  EXPECT_LT(grass_detail("faces"), grass_detail("off") / 5);
}

TEST_F(Eval, RefusesUnnamedJointsInAnotherOrder) {
  labels["categories"][0].erase("keypoints");
  for (Json& person : labels["annotations"]) {
    std::vector<Json> values = person["keypoints"];
    std::swap_ranges(values.begin() + 3, values.begin() + 9, values.begin() + 45);  // the eyes and the ankles
    person["keypoints"] = values;
  }
  sh(command(), 2);
  EXPECT_THAT(last.err, HasSubstr("not in COCO's order"));
}

TEST_F(Eval, RefusesLabelsOfAPhotoLyingOnItsSide) {
  labels["images"][0].update({{"width", 640}, {"height", 480}});
  EXPECT_EQ(report()["lanes"][0]["ap"], 1);
  labels["annotations"][0]["bbox"] = {100, 100, 500, 200};
  refuses(command(), "lying on its side");
}

TEST_F(Eval, APoseInAnIgnoreRegionIsNoGhost) {
  labels["annotations"].erase(1);
  EXPECT_EQ(report()["lanes"][0]["ghosts"], 1);
  for (Json& image : labels["images"])
    image.update({{"ignore_regions_x", {{0, 480, 480, 0}, Json::array()}},
                  {"ignore_regions_y", {{0, 0, 640, 640}, Json::array()}}});
  const Json lane = report()["lanes"][0];
  EXPECT_EQ(std::pair(lane["ghosts"], lane["found"]), std::pair(Json(0), Json(1)));
}

TEST_F(Eval, ReadsYolosFilesAsTheyAreSaved) {
  const std::vector<double> values = labels["annotations"][0]["keypoints"];
  std::string three = "0 0.5 0.5 0.5 0.8", two = three;
  for (size_t i = 0; i < values.size(); i += 3) {
    two += fmt::format(" {} {}", values[i] / 480, values[i + 1] / 640);
    three += fmt::format("\t{} {} 2.0", values[i] / 480, values[i + 1] / 640);
  }
  sh("mkdir yolo; echo person > yolo/classes.txt");
  write_file(folder / "yolo/1.txt", "\xEF\xBB\xBF" + three + "\r\n\r\n");
  write_file(folder / "yolo/2.txt", two);
  const std::string eval = "posescope eval pictures --labels yolo --json";
  const Json all = Json::parse(sh(eval));
  EXPECT_EQ(std::pair(all["people"], all["lanes"][0]["ap"]), std::pair(Json(2), Json(1)));
  EXPECT_EQ(all["lanes"][0]["joints"]["left_wrist"]["px"], 0);
  refuses("cp yolo/1.txt yolo/3.txt; " + eval, "3.txt: pictures has no picture of that name");
  refuses("rm yolo/3.txt; echo 0 0.5 0.5 0.2 0.2 > yolo/2.txt; " + eval, "2.txt: line 1: it has only a box");
  write_file(folder / "yolo/2.txt", "0 240 320" + two.substr(9));
  refuses(eval, "from 0 to 1");
}

TEST_F(Eval, NamesWhatIsWrongWithTheLabels) {
  const Json clean = labels;
  const auto refuses_with = [&](const char* place, const Json& value, const char* cause) {
    labels = clean;
    labels[Json::json_pointer(place)] = value;
    refuses(command(), cause);
  };
  refuses_with("", clean["annotations"], "a list, as COCO's results are");
  refuses_with("/images/1/id", 1, "another image has its id");
  refuses_with("/annotations/1/bbox", {1, 2}, "entry 2 of its annotations: its bbox");
  refuses_with("/annotations/1/keypoints", {1, 2, 2}, "3 numbers for 17 keypoints");
  refuses_with("/annotations/0/keypoints/4", "x", "list of numbers");
  refuses_with("/categories/0/keypoints", {"snout", "tail"}, "none of COCO's names");
  refuses_with("/categories/0/keypoints/5", "Schulter links", "Schulter links can't be matched");
  refuses_with("/annotations/1/image_id", 9, "image_id 9 is not among the images");
  refuses_with("/images/1/file_name", "other/1.png", "would be the picture");
  refuses_with("/images/1/ignore_regions_x", {{1, 2, 3}}, "of the same shape");
  write_file(folder / "huge.json", R"({"images": [{"width": 1e999}]})");
  refuses("posescope eval pictures --labels huge.json", "huge.json: it holds a number beyond the range");
}

}  // namespace
}  // namespace posescope::test
