#include "command.h"
#include "evaluation/validation.h"
#include "made_up.h"
#include "media/source.h"
#include "squares.h"

namespace posescope::test {
namespace {

struct MadeUp : Command {
  const std::string squares = write_squares(folder);

  /// A top-down model sees the squares pixel for pixel, and a one-stage model every fourth pixel.
  void expect_squares(const std::string& arguments, double tolerance) {
    const auto lines = lines_of(sh("posescope_made_up run " + squares + " --no-smooth -o - " + arguments));
    ASSERT_EQ(lines.size(), 1 + 8 * lines.at(0)["lanes"].size());
    for (const Json& line : std::span(lines).subspan(1)) {
      ASSERT_EQ(line["people"].size(), 2) << arguments;
      for (const int square : {0, 1}) {
        const Json& person = line["people"][square];
        const cv::Point centre = square_centres(line["frame"])[square];
        EXPECT_EQ(person["id"], square + 1);
        EXPECT_NEAR(person["keypoints"][1][0], centre.x, tolerance) << arguments;
        EXPECT_NEAR(person["keypoints"][1][1], centre.y, tolerance) << arguments;
      }
    }
  }
};

TEST_F(MadeUp, ModelsAndADetectorWorkInRun) {
  expect_squares("--model stick --detector spots --backend cpu,reference -o a.mp4 --heatmap --boxes --angles", 0.1);
  expect_squares("--model one-stage-stick,stick --detector spots --backend cpu,ane-sim", 2);
  expect_squares("--model stick,one-stage-stick --detector spots", 2);
  EXPECT_THAT(lines_of(sh("posescope_made_up run " + squares + " --model stick -o -")).back()["people"],
              testing::IsEmpty())
      << "the default detector wants a face";
  refuses("posescope_made_up run demo --detector dots -o -",
          "unknown detector 'dots'; the detectors are blazepose, yolox-tiny");
  refuses("posescope_made_up run demo --model stick --dump h_%d.npy", "stick has no heatmaps");
}

TEST_F(MadeUp, ValidateJudgesTheOutputsOfAModelWithoutHeatmaps) {
  for (const auto& [model, crops] : {std::pair{"stick --detector spots", 10}, {"one-stage-stick", 5}}) {
    const std::string command = fmt::format("posescope_made_up validate {} --json --model {} ", squares, model);
    const Json exact = Json::parse(sh(command + "--backend reference,cpu"));
    EXPECT_EQ(exact["verdict"], "pass");
    EXPECT_EQ(exact["judged"], "outputs");
    EXPECT_EQ(exact["crops"], crops);
  }
}

TEST_F(MadeUp, AFaultInAModelWithoutHeatmapsFailsValidation) {
  add_made_up_models();
  const Backend faulty = tampered_backend([](Graph& graph) {
    Tensor& bias = graph.values[graph.nodes[0].inputs[2]].constant;
    bias = bias.clone();
    bias.floats()[1] = 0.25F;  // red's x
  });
  Engine engine;
  for (const char* name : {"stick", "one-stage-stick"}) {
    const auto model = load_model(ModelSpec(name));
    Validator validator({engine}, {{{model, &find_backend("reference")}, {model, &faulty}}});
    validator.add_frame(read_picture(folder / "square_0.png"), {model->crop_around({70, 50, 60, 60})});
    const Validation report = validator.finish(true);
    EXPECT_EQ(report.verdict, Verdict::fail);
    // The one-stage model's person moves out of their box, so their whole score counts as lost.
    EXPECT_NEAR(report.pose.difference.max_abs, model->one_stage ? 1 : 0.25, 1e-5);
    EXPECT_GT(report.keypoint_px, 50);
  }
}

}  // namespace
}  // namespace posescope::test
