#include <set>

#include "backends/coreml/package.h"
#include "base/output_file.h"
#include "models/advice.h"
#include "onnx.pb.h"
#include "onnx/import/import.h"
#include "pose/skeleton.h"
#include "support.h"
#include "tensor/tensor_file.h"

namespace posescope::test {
namespace {

namespace proto = onnx::proto;

const std::vector<std::string> kinds{"heatmaps", "transformer", "simcc17", "simcc26",
                                     "simcc133", "yolo-pose",   "yolox",   "deployed"};

TEST(Onnx, EveryKindGivesWhatOnnxRuntimeGave) {
  const auto expected = read_tensors(tests_folder() / "networks/expected.safetensors");
  const std::vector input{pick_tensor(expected, "input").as(DType::f32)};
  for (const std::string& kind : kinds) {
    const Graph graph = load_model(ModelSpec(network(kind) + ":size=32x64"))->graph;
    for (const auto& [backend, limit] : {std::pair("cpu", 1e-5), {"reference", 1e-5}, {"ane-sim", 1e-2}}) {
      const auto program = find_backend(backend).compile(graph, {2});
      const std::vector<Tensor> got = program->run(input);
      for (size_t i = 0; i < got.size(); ++i) {
        const Difference difference = compare(pick_tensor(expected, kind + "/" + program->outputs()[i].name), got[i]);
        EXPECT_LT(difference.max_abs, limit * std::max(1.0, difference.largest_a)) << kind << " on " << backend;
      }
    }
    EXPECT_EQ(coreml::Package(graph).inputs[0].shape, (Shape{1, 3, 64, 32})) << kind;
  }
}

TEST(Onnx, KindsAndSkeletonsAreRecognised) {
  std::vector<std::tuple<size_t, bool, bool>> found;
  for (const std::string& kind : kinds) {
    const auto model = load_model(ModelSpec(network(kind)));
    found.emplace_back(model->skeleton->joints.size(), model->one_stage, model->only_boxes);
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
  for (const int joints : {17, 21, 26, 133}) {
    const auto skeleton = usual_skeleton(joints);
    for (const auto& edge : skeleton->edges) EXPECT_THAT(edge, testing::Each(testing::Ge(0)));
  }
}

TEST(Onnx, SpelledOutOperatorsBecomeOne) {
  const auto operators = [](const std::string& kind) {
    std::multiset<std::string_view> names;
    const auto model = load_model(ModelSpec(network(kind)));
    for (const Node& node : model->graph.nodes) {
      const auto* activate = std::get_if<Activate>(&node.op);
      names.insert(activate != nullptr && activate->activation == Activation::gelu ? "gelu" : name_of(node.op));
    }
    return names;
  };
  EXPECT_THAT(operators("transformer"), testing::IsSupersetOf({"layer_norm", "gelu"}));
  EXPECT_EQ(operators("heatmaps").count("transpose"), 2) << "the input's and the output's, and none for the shuffle";
  EXPECT_EQ(operators("heatmaps").count("combine"), 0) << "SiLU";
}

/// The first pixel of the network's input for a picture of one colour.
std::vector<float> first_pixel(const std::string& name) {
  const auto model = load_model(ModelSpec(name));
  const cv::Mat image(640, 320, CV_8UC3, cv::Scalar(10, 20, 30));
  const Tensor input = tensors_for(model->graph.ports(Direction::input))[0];
  model->fill_input(image, {{160, 320}, {32, 64}}, input);
  return values_of(input.slice(2, 0, 1).slice(3, 0, 1));
}

TEST(Onnx, TheUserOverridesThePipelineWhichOverridesWhatIsUsual) {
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
  EXPECT_FAILS(load_model("blazepose:std=1"), "only ONNX networks take settings");
  EXPECT_EQ(picture_size(load_model(ModelSpec(network("deployed") + ":size=96x32"))->graph), cv::Size(96, 32));
}

/// A network whose outputs are given.
std::vector<Detection> decoded(const PoseModel& model, const std::vector<Tensor>& outputs, cv::Size frame) {
  return model.read(outputs, model.crop_of_frame(cv::Mat(frame, CV_8UC3)));
}

TEST(Onnx, BoxesComeBackInTheFramesPixelsAndOnceEach) {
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

class Edited : public testing::Test {
 protected:
  Edited() { model.ParseFromString(contents(network("simcc17"))); }

  /// The nodes of a type.
  std::vector<proto::Node*> nodes(const std::string& type) {
    std::vector<proto::Node*> found;
    for (proto::Node& node : *model.mutable_network()->mutable_nodes()) {
      if (node.type() == type) found.push_back(&node);
    }
    return found;
  }

  std::string failure() {
    write_file(folder / "model/edited.onnx", model.SerializeAsString());
    return failure_of([&] { load_model(ModelSpec(folder / "model/edited.onnx")); });
  }

  Folder folder;
  bool made = fs::create_directory(folder / "model");
  proto::Model model;
};

TEST_F(Edited, NamesEveryUnsupportedOperatorAtOnce) {
  proto::Node *first = nodes("Conv")[0], *last = nodes("Relu")[0];
  for (proto::Node::Attribute& attribute : *first->mutable_attributes()) {
    if (attribute.name() == "strides") attribute.set_integers(0, 2);
  }
  last->set_type("Selu");
  nodes("HardSigmoid")[0]->set_domain("com.example");
  EXPECT_THAT(failure(), testing::AllOf(HasSubstr("Conv at node '" + first->name() + "' (strides [2, 16] differ"),
                                        HasSubstr("Selu at node '" + last->name() + "'"),
                                        HasSubstr("com.example.HardSigmoid at node")));
}

TEST_F(Edited, RefusesQuantizedAndOldFiles) {
  model.mutable_operator_sets(0)->set_version(10);
  EXPECT_THAT(failure(), HasSubstr("opset is 10; export it again with opset 11"));
  nodes("Relu")[0]->set_type("DequantizeLinear");
  EXPECT_THAT(failure(), HasSubstr("this network is quantized"));
}

TEST_F(Edited, KeepsExternalDataInsideTheFolder) {
  proto::Constant& weights = *model.mutable_network()->mutable_constants(0);
  for (const char* path : {"outside.data", "model/inside.data"}) write_file(folder / path, weights.raw());
  write_file(folder / "model/short.data", "abc");
  fs::create_symlink("../outside.data", folder / "model/link.data");
  weights.clear_raw();
  weights.set_is_external(1);
  proto::Entry& location = *weights.add_external();
  location.set_key("location");
  const std::string outside = "lies outside the model's folder";
  for (const auto& [name, message] :
       std::vector<std::pair<std::string, std::string>>{{"inside.data", "no failure"},
                                                        {"../outside.data", outside},
                                                        {folder / "outside.data", outside},
                                                        {"link.data", outside},
                                                        {"gone.data", "is missing"},
                                                        {"short.data", "lies past the end"}}) {
    location.set_value(name);
    EXPECT_THAT(failure(), HasSubstr(message)) << name;
  }
}

TEST_F(Edited, RefusesToWorkOutHugeConstants) {
  proto::Constant& shape = *model.mutable_network()->add_constants();
  shape.set_name("huge");
  shape.set_type(7);
  shape.add_shape(1);
  shape.add_wide(1 << 29);
  proto::Node& node = *nodes("Relu")[0];
  node.set_type("ConstantOfShape");
  node.set_inputs(0, "huge");
  EXPECT_THAT(failure(), HasSubstr("more than the limit of"));
}

TEST(Onnx, DamagedFilesAreRefusedOrImported) {
  Random random;
  int refused = 0;
  for (const char* kind : {"simcc26", "deployed", "transformer"}) {
    const std::string whole = contents(network(kind));
    EXPECT_FAILS(onnx::File(bytes_of_text(whole.substr(0, whole.size() / 2)), {}), "truncated or damaged");
    for (int trial = 0; trial < 150; ++trial) {
      std::string bytes = whole;
      bytes[random.between(0, std::ssize(bytes) / 2)] ^= static_cast<char>(1 << random.between(0, 7));
      try {
        const onnx::File file(bytes_of_text(bytes), [](const std::string&) { return Bytes(); });
        const auto cut = onnx::tensors_before_nms(file);
        onnx::import_graph(file, {1, 3, 64, 32}, cut.empty() ? std::vector{file.outputs[0].name} : cut);
      } catch (const Error&) {
        ++refused;
      }
    }
  }
  EXPECT_GT(refused, 50);
}

}  // namespace
}  // namespace posescope::test
