#include "backends/coreml/package.h"
#include "base/output_file.h"
#include "models/families.h"
#include "models/files/cuts.h"
#include "onnx.pb.h"
#include "onnx/import/file.h"
#include "support.h"
#include "tensor/tensor_file.h"

namespace posescope::test {
namespace {

namespace proto = onnx::proto;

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

TEST(Onnx, EveryKindGivesWhatOnnxRuntimeGave) {
  const auto expected = read_tensors(tests_folder() / "data/networks/expected.safetensors");
  const std::vector input{pick_tensor(expected, "input").as(DType::f32)};
  for (const std::string& kind : network_kinds) {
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

TEST_F(Edited, RefusesOldFiles) {
  model.mutable_operator_sets(0)->set_version(7);
  EXPECT_THAT(failure(), HasSubstr("opset is 7; export it again with opset 8"));
}

TEST_F(Edited, RefusesNodesInACircle) {
  nodes("Conv")[0]->set_inputs(0, nodes("Relu")[0]->outputs(0));
  EXPECT_THAT(failure(), HasSubstr("feed each other in a circle"));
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

TEST_F(Edited, RefusesAnAttributeOrInputThatItDoesNotKnow) {
  proto::Node& node = *nodes("Relu")[0];
  node.add_attributes()->set_name("slope");
  EXPECT_THAT(failure(), HasSubstr("its attribute 'slope' is not supported"));
  node.clear_attributes();
  node.add_inputs(node.inputs(0));
  EXPECT_THAT(failure(), HasSubstr("input 1 is not supported"));
}

TEST(Onnx, FindsExternalDataAmongTheHubsSharedBlobs) {
  const Folder hub;
  const fs::path repository = hub / "models--a--b", snapshot = repository / "snapshots/1/onnx";
  for (const fs::path& folder : {hub / "blobs/ab", repository / "blobs", snapshot}) fs::create_directories(folder);
  write_file(hub / "blobs/ab/abcd", "weights");
  write_file(hub / "token", "secret");
  write_file(repository / "blobs/small", "");
  fs::create_symlink("../../blobs/ab/abcd", repository / "blobs/large");
  fs::create_symlink("../../../blobs/small", snapshot / "model.onnx");
  fs::create_symlink("../../../blobs/large", snapshot / "model.data");
  const auto read = [&](const char* location) { return onnx::from_folder_of(snapshot / "model.onnx")(location); };
  EXPECT_FAILS(read("model.data"), "lies outside");
  write_file(hub / "blobs/.huggingface-shared-blobs", "1");
  EXPECT_EQ(read("model.data").view, "weights");
  for (const char* location : {"../../../../token", "../../../../blobs/ab/abcd"})
    EXPECT_FAILS(read(location), "lies outside");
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
        const auto cut = tensors_before_nms(file);
        file.import_graph({{1, 3, 64, 32}, cut.empty() ? std::vector{file.outputs[0].name} : cut});
      } catch (const Error&) {
        ++refused;
      }
    }
  }
  EXPECT_GT(refused, 50);
}

}  // namespace
}  // namespace posescope::test
