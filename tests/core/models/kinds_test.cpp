#include "base/output_file.h"
#include "models/advice.h"
#include "pose/skeleton.h"
#include "support.h"

namespace posescope::test {
namespace {

/// The first pixel of the network's input for a picture of one colour.
std::vector<float> first_pixel(const std::string& name) {
  const auto model = load_model(ModelSpec(name));
  const cv::Mat image(640, 320, CV_8UC3, cv::Scalar(10, 20, 30));
  const Tensor input = tensors_for(model->graph.ports(Direction::input))[0];
  model->fill_input(image, {{160, 320}, {32, 64}}, input);
  return values_of(input.slice(2, 0, 1).slice(3, 0, 1));
}

/// A network whose outputs are given.
std::vector<Detection> decoded(const PoseModel& model, const std::vector<Tensor>& outputs, cv::Size frame) {
  return model.read(outputs, model.crop_of_frame(cv::Mat(frame, CV_8UC3)));
}

TEST(Kinds, KindsAndSkeletonsAreRecognised) {
  std::vector<std::tuple<size_t, bool, bool>> found;
  for (const std::string& kind : network_kinds) {
    const auto model = load_model(ModelSpec(network(kind)));
    bool only_boxes = false;
    try {
      model->require_joints();
    } catch (const Error&) {
      only_boxes = true;
    }
    found.emplace_back(model->skeleton->joints.size(), model->one_stage, only_boxes);
  }
  const std::vector<std::tuple<size_t, bool, bool>> wanted{{17, false, false}, {17, false, false},  {17, false, false},
                                                           {26, false, false}, {133, false, false}, {17, true, false},
                                                           {2, true, true},    {2, true, true}};
  EXPECT_EQ(found, wanted);
  EXPECT_THAT(assumptions(load_model(ModelSpec(network("heatmaps")))->input_settings),
              testing::EndsWith("grid=stride"));
  EXPECT_THAT(assumptions(load_model(ModelSpec(network("transformer")))->input_settings),
              testing::EndsWith("grid=udp"));
  EXPECT_EQ(assumptions(load_model(ModelSpec(network("yolo-pose")))->input_settings), "");
  for (const auto& [name, joints] : {std::pair{"coco", 17},
                                     {"mpii", 16},
                                     {"halpe", 26},
                                     {"wholebody", 133},
                                     {"hand", 21},
                                     {"ap10k", 17},
                                     {"aic", 14},
                                     {"cpm", 14},
                                     {"crowdpose", 14}}) {
    const auto skeleton = named_skeleton(name, joints);
    for (const auto& edge : skeleton->edges) EXPECT_THAT(edge, testing::Each(testing::Ge(0)));
  }
}

TEST(Kinds, TheUserOverridesThePipelineWhichOverridesWhatIsUsual) {
  const auto near = [](float a, float b, float c) {
    return testing::Pointwise(testing::FloatNear(1e-4F), std::vector{a, b, c});
  };
  EXPECT_THAT(first_pixel(network("simcc17")),
              near((30 - 123.675F) / 58.395F, (20 - 116.28F) / 57.12F, (10 - 103.53F) / 57.375F));
  EXPECT_THAT(first_pixel(network("yolox")), near(10, 20, 30));
  EXPECT_THAT(first_pixel(network("yolo-pose")), near(30.0F / 255, 20.0F / 255, 10.0F / 255));
  EXPECT_THAT(first_pixel(network("simcc17") + ":mean=0.5:std=0.5"),
              near(60.0F / 255 - 1, 40.0F / 255 - 1, 20.0F / 255 - 1));

  const Folder folder;
  const std::string own = folder / "mine.onnx";
  fs::copy_file(network("simcc17"), own);
  // As Notepad saves it, and with a size that the file's own overrules.
  write_file(folder / "pipeline.json",
             "\xEF\xBB\xBF{\"pipeline\":\r\n"
             R"({"tasks": [{"transforms": [
    {"type": "TopDownGetBboxCenterScale", "padding": 1.5, "image_size": [192, 256]},
    {"type": "Normalize", "mean": [1, 2, 3], "std": [1, 2, 3], "to_rgb": false}]}]}})");
  EXPECT_THAT(first_pixel(own), near(9, 9, 9));
  EXPECT_EQ(assumptions(load_model(ModelSpec(own))->input_settings), "");
  EXPECT_EQ(load_model(ModelSpec(own))->crop_around({0, 0, 10, 20}).size, cv::Size2f(15, 30));
  EXPECT_THAT(first_pixel(own + ":order=rgb:std=1"), near(29, 18, 7));
  fs::copy_file(own, folder / "other.onnx");
  EXPECT_NE(assumptions(load_model(ModelSpec(own))->input_settings), "") << "the pipeline may be the other's";

  EXPECT_FAILS(load_model(ModelSpec(own + ":std=0")), "std takes one positive number or three");
  EXPECT_FAILS(load_model(ModelSpec(own + ":mean=0.485")), "std is in levels up to 255, but mean is a fraction of 1");
  EXPECT_FAILS(load_model(ModelSpec(own + ":colour=red")), "its settings are order, mean, std, size, padding");
  EXPECT_FAILS(load_model(ModelSpec(own + ":size=64x64")), "its input is fixed at");
  EXPECT_FAILS(load_model("blazepose:std=1"), "only ONNX and TFLite networks take settings");
  EXPECT_EQ(picture_size(load_model(ModelSpec(network("deployed") + ":size=96x32"))->graph), cv::Size(96, 32));
}

TEST(Kinds, BoxesComeBackInTheFramesPixelsAndOnceEach) {
  const auto model = load_model(ModelSpec(network("yolox")));
  const Tensor output = Tensor::zeros(DType::f32, {1, 42, 7});
  const auto put = [&](int64_t anchor, const std::vector<float>& row) {
    std::ranges::copy(row, output.floats() + 7 * anchor);
  };
  put(32 + 3, {0.5F, 0, 0, std::log(2.0F), 0.9F, 1, 0});  // stride 16, cell (1, 1)
  put(32 + 2, {1.5F, 0, 0, std::log(2.0F), 0.8F, 1, 0});  // the same box from its neighbour
  put(0, {1, 1, 0, 0, 1, 0, 1});                          // no person
  const std::vector<Detection> people = decoded(*model, {output}, {320, 320});
  ASSERT_EQ(people.size(), 1);
  EXPECT_LT(cv::norm(people[0].box.tl() - Point(160, 0)) + cv::norm(people[0].box.br() - Point(320, 320)), 1e-3);
}

}  // namespace
}  // namespace posescope::test
