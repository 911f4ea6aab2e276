#include "graph/rewrites.h"
#include "media/source.h"
#include "models/advice.h"
#include "models/detector.h"
#include "models/known_picture.h"
#include "support.h"

namespace posescope::test {
namespace {

std::shared_ptr<PoseModel> load_known(const std::string& name) { return load_model(ModelSpec(known_network(name))); }

void run_on_the_cpu(const Graph& graph, const Batch& batch) {
  const auto program = find_backend("cpu").compile(graph, {});
  const std::vector<Tensor> inputs = tensors_for(program->inputs());
  batch.fill(0, inputs[0]);
  batch.read(0, program->run(inputs));
}

TEST(KnownPicture, IsTheTopLeftOfTheDemoClipsFirstFrame) {
  const cv::Mat known = read_known_picture().views[0], frame = open_source("demo", {})->read()->image;
  EXPECT_LT(cv::norm(known, frame(cv::Rect({}, known.size())), cv::NORM_L1), 3 * known.total());
}

TEST(KnownPicture, EveryKindGivesTheJointsThatItsScriptPutInIt) {
  const KnownPicture known = read_known_picture();
  for (const auto& [file, needs] : std::map<std::string, std::string>{{"heatmaps.onnx", ""},
                                                                      {"bgr.onnx", ":order=bgr:mean=0:std=255"},
                                                                      {"mpii.onnx", ""},
                                                                      {"pixels.onnx", ""},
                                                                      {"experts.onnx", ""},
                                                                      {"end-to-end.onnx", ":unit=fraction"},
                                                                      {"coarse.onnx:precision=float", ""},
                                                                      {"yolo.tflite", ":unit=fraction"},
                                                                      {"movenet.tflite", ""}}) {
    const auto model = load_known(file);
    EXPECT_EQ(model->proof.outcome, Proof::Outcome::passed) << file;
    EXPECT_EQ(findings(model->input_settings), needs) << file;
    const Crop crop = model->crop_around(expanded(known.person.box, model->one_stage ? 70 : 0));
    const std::vector<Detection> people = model->infer(known.views[0], std::array{crop}, run_on_the_cpu);
    ASSERT_EQ(people.size(), 1) << file;
    // One pixel of these networks' input is over seven of the picture's.
    for (const Joint joint : {Joint::left_wrist, Joint::right_elbow, Joint::right_ankle})
      EXPECT_LT(cv::norm(people[0].joint(joint)->at - known.person.joint(joint)->at), 7)
          << file << " " << name_of(joint);
    EXPECT_EQ(static_cast<bool>(people[0].heatmaps.maps), !model->one_stage) << file;
  }
}

TEST(KnownPicture, WhatIsStatedIsNeverOverridden) {
  for (const char* name : {"bgr.onnx:std=58", "yolo.tflite:unit=pixels"}) {
    const auto model = load_known(name);
    EXPECT_THAT(model->proof.finding, HasSubstr("its stated settings may be wrong")) << name;
    EXPECT_EQ(findings(model->input_settings), "") << name;
  }
  EXPECT_THAT(findings(load_known("bgr.onnx:order=rgb")->input_settings), testing::Not(HasSubstr("order")));
  EXPECT_EQ(findings(load_known("bgr.onnx:order=bgr")->input_settings), ":mean=0:std=255");
}

TEST(KnownPicture, AMissNamesItsLikelyCause) {
  for (const auto& [name, cause] : {std::pair{"coarse.onnx", "works in float, with :precision=float"},
                                    {"scattered.onnx", "12 joints, but it may be a detector"},
                                    {"experts.onnx:dataset=3", "may be of another skeleton"}}) {
    const Proof proof = load_known(name)->proof;
    EXPECT_TRUE(proof.failed()) << name;
    EXPECT_THAT(proof.finding, HasSubstr(cause));
  }
  EXPECT_THAT(load_model(ModelSpec(network("simcc17")))->proof.finding, HasSubstr("untrained"));
}

TEST(KnownPicture, ASkeletonCanBeNamed) {
  const auto animal = load_known("experts.onnx:dataset=3:skeleton=AP-10K");
  EXPECT_EQ(animal->skeleton->joints[4], "root_of_tail");
  EXPECT_EQ(animal->proof.outcome, Proof::Outcome::untried);
  const auto numbered = load_known("heatmaps.onnx:skeleton=none");
  EXPECT_EQ(numbered->skeleton->joints[4], "joint_4");
  EXPECT_EQ(numbered->proof.outcome, Proof::Outcome::passed);
  EXPECT_FAILS(load_known("heatmaps.onnx:skeleton=mpii"), "mpii has 16 joints, but the network gives 17");
  EXPECT_FAILS(load_known("heatmaps.onnx:skeleton=cat"), "the skeletons are coco, mpii");
}

TEST(KnownPicture, OnlyTheChosenExpertRuns) {
  const auto model = load_known("experts.onnx");
  const auto holds_heatmaps = [&](const Node& node) {
    const Tensor& constant = model->graph.values[node.inputs.back()].constant;
    return constant && constant.size() > 1000;
  };
  EXPECT_EQ(std::ranges::count_if(model->graph.nodes, holds_heatmaps), 1);
}

TEST(KnownPicture, AOneStageModelCanBeTheDetector) {
  const auto model = load_known("heatmaps.onnx");
  for (const char* name : {"end-to-end.onnx", "yolo.tflite", "yolox.onnx"})
    EXPECT_EQ(load_detector(ModelSpec(known_network(name)), model)->proof.outcome, Proof::Outcome::passed) << name;
  EXPECT_TRUE(load_detector(ModelSpec(known_network("coarse.onnx")), model)->proof.failed());
}

TEST(WithoutRounding, KeepsAFoldedActivationAndRestoresAGrid) {
  const auto unrounded = [](const Quantize& op, const std::vector<float>& anchors) {
    Graph graph;
    const Shape shape{1, 1, 1, 3};
    const ValueId grid = graph.add_constant("anchors", Tensor::of(shape, anchors));
    graph.values[grid].step = 0.3F;
    const ValueId rounded = graph.add("rounded", op, {graph.add_input("x", shape)});
    graph.outputs = {graph.add("placed", Combine{Combine::Kind::add}, {rounded, grid})};
    const std::vector input{Tensor::of(shape, std::array{-9.0F, 1.125F, 9.0F})};
    return values_of(find_backend("cpu").compile(without_rounding(graph), {})->run(input)[0]);
  };
  using testing::ElementsAre;
  EXPECT_THAT(unrounded({0.02F, -2.3F, 2.8F}, {0, 0, 0}), ElementsAre(-9, 1.125, 9));
  EXPECT_THAT(unrounded({0.02F, 0, 5.1F}, {0, 0, 0}), ElementsAre(0, 1.125, 9));
  EXPECT_THAT(unrounded({6.0F / 255, 0, 6}, {0.6F, 1.5F, 2.4F}), ElementsAre(0.5, 2.625, 8.5));
  EXPECT_THAT(unrounded({6.0F / 255, 0, 6}, {0.75F, 1.5F, 3}), ElementsAre(0.75, 2.625, 9));
}

TEST(BetterModel, TheOfferSuitsTheProcessor) {
  EXPECT_EQ(better_model(200e9).model, "rtmpose-m");
  EXPECT_EQ(better_model(70e9).model, "rtmpose-s");
  EXPECT_THAT(better_model(200e9).reason, testing::AllOf(HasSubstr("74 MB"), HasSubstr("should run live")));
  EXPECT_FALSE(better_model(10e9).runs_live);
}

}  // namespace
}  // namespace posescope::test
