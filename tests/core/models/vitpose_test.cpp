#include "models/vitpose/vitpose.h"

#include "base/output_file.h"
#include "inference/pipeline.h"
#include "media/source.h"
#include "support.h"
#include "tensor/tensor_file.h"

namespace posescope::test {
namespace {

Detection infer_in(const std::string& model, const cv::Mat& image, const Box& box) {
  return Pipeline(std::make_shared<Engine>(), {{ModelSpec(model), "cpu"}}, {.tracking = {.boxes = {box}}})
      .process({image}, SourceKind::pictures)[0]
      .people.at(0);
}

TEST(VitPose, MatchesTransformersOnEveryKindOfCheckpoint) {
  const cv::Mat picture = read_picture(checkpoint("picture.png"));
  const Box box(-6.5F, 10.25F, 50, 61);  // as in make.py
  for (const std::string kind : {"simple", "classic", "plus"}) {
    const auto expected = read_tensors(checkpoint(kind) / "expected.safetensors");
    const auto model = load_model(ModelSpec(checkpoint(kind)));
    const std::vector<Tensor> input{pick_tensor(expected, "pixel_values").as(DType::f32)};
    for (const char* backend : {"reference", "cpu"}) {
      EXPECT_LT(
          compare(pick_tensor(expected, "heatmaps"), find_backend(backend).compile(model->graph, {2})->run(input)[0])
              .max_abs,
          1e-3)
          << kind << " on " << backend;
    }

    const Tensor crop = Tensor::zeros(DType::f32, input[0].shape);
    model->fill_input(picture, model->crop_around(box), crop);
    const Difference pixels = compare(input[0], crop, 1e-5);
    EXPECT_LT(pixels.max_abs, 0.018) << "one level of 255, where a half rounds the other way";
    EXPECT_LT(pixels.mismatches, pixels.elements / 100);

    const Detection person =
        model->read(std::vector{pick_tensor(expected, "peaked_heatmaps").as(DType::f32)}, model->crop_around(box))[0];
    std::vector<float> got;
    for (const Keypoint& k : person.keypoints) got.insert(got.end(), {k.at.x, k.at.y, k.score});
    EXPECT_THAT(got, testing::Pointwise(testing::FloatNear(0.01F), values_of(pick_tensor(expected, "keypoints"))))
        << kind;
  }
}

TEST(VitPose, TakesItsJointsFromTheConfig) {
  EXPECT_EQ(load_model(ModelSpec(checkpoint("simple")))->skeleton->joints, coco_joints());
  const Skeleton animal = *load_model(ModelSpec(checkpoint("plus")))->skeleton;
  EXPECT_THAT(animal.joints, testing::ElementsAre("snout", "left_paw", "=tail,_\"tip\""));
  EXPECT_TRUE(animal.edges.empty());
}

TEST(VitPose, GivesThePublishedKeypoints) {
  const auto folder = HubCache().find(usual_vitpose, vitpose_files);
  const fs::path picture = fs::path(environment("POSESCOPE_TEST_DATA")) / "000000000139.jpg";
  if (!folder || !fs::exists(picture))
    GTEST_SKIP() << "needs usyd-community/vitpose-base-simple pulled, and COCO val2017's 000000000139.jpg in "
                    "POSESCOPE_TEST_DATA";
  const Detection person = infer_in(*folder, read_picture(picture), {384.43F, 172.21F, 15.12F, 35.74F});
  const std::array<Keypoint, 3> published{
      {{{398.13F, 181.84F}, 0.8753F}, {{398.28F, 179.81F}, 0.8432F}, {{395.96F, 179.48F}, 0.9268F}}};
  for (size_t i = 0; i < published.size(); ++i) {
    EXPECT_LT(cv::norm(person.keypoints[i].at - published[i].at), 0.1);
    EXPECT_NEAR(person.keypoints[i].score, published[i].score, 0.01);
  }
}

class BrokenModel : public testing::Test {
 protected:
  BrokenModel() { fs::copy(checkpoint("simple"), folder.path); }

  std::string with(const std::string& file, const std::string& bytes) const {
    write_file(folder / file, bytes);
    return failure_of([&] {
      load_model(ModelSpec(file.ends_with(".json") || file == "model.safetensors" ? folder.path : folder / file));
    });
  }

  std::string edited(const std::string& file, const std::string& from, const std::string& to) const {
    std::string text = contents(checkpoint("simple") / file);
    return with(file, text.replace(text.find(from), from.size(), to));
  }

  Folder folder;
};

TEST_F(BrokenModel, SaysWhatItIsAndWhatWasExpected) {
  for (const char* file : {"model.safetensors", "a.tflite", "config.json"}) {
    EXPECT_THAT(with(file, "version https://git-lfs.github.com/spec/v1\noid sha256:0\n"), HasSubstr("Git LFS pointer"));
    EXPECT_THAT(with(file, "<!DOCTYPE html><html>404</html>"), HasSubstr("HTML page"));
  }
  EXPECT_THAT(with("a.pth", "PK\3\4 archive/data.pkl"),
              HasSubstr("a PyTorch checkpoint, which only PyTorch can run. Export it to ONNX"));
  EXPECT_THAT(with("a.tflite", contents(data_folder() / "pose_landmark_full.tflite").substr(0, 500'000)),
              HasSubstr("truncated"));
  EXPECT_THAT(with("a.tflite", contents(data_folder() / "pose_detection.tflite")),
              HasSubstr("are not heatmaps, SimCC"));
  EXPECT_THAT(with("config.json", R"({"model_type": "vit"})"), HasSubstr(R"(type is "vit", not "vitpose")"));
}

TEST_F(BrokenModel, NamesTheTensor) {
  EXPECT_THAT(edited("model.safetensors", "head.conv.bias", "head.conv.BIAS"), HasSubstr("no tensor 'head.conv.bias'"));
  EXPECT_THAT(with("model.safetensors", contents(checkpoint("simple") / "model.safetensors").substr(0, 30'000)),
              HasSubstr("may be truncated"));
  with("model.safetensors", contents(checkpoint("simple") / "model.safetensors"));
  EXPECT_THAT(edited("config.json", "\"mlp_ratio\": 2", "\"mlp_ratio\": 3"),
              HasSubstr("tensor 'backbone.encoder.layer.0.mlp.fc1.weight' has shape"));
}

TEST_F(BrokenModel, IsNotOneWithLinksOrAByteOrderMark) {
  fs::remove(folder / "model.safetensors");
  fs::create_symlink(checkpoint("simple") / "model.safetensors", folder / "model.safetensors");
  EXPECT_EQ(edited("config.json", "{", "\xEF\xBB\xBF{"), "no failure");
  EXPECT_EQ(edited("preprocessor_config.json", "{", "\xEF\xBB\xBF{"), "no failure");
}

}  // namespace
}  // namespace posescope::test
