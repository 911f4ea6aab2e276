#include "evaluation/validation.h"

#include "media/source.h"
#include "support.h"

namespace posescope::test {
namespace {

const Box man(590, 80, 130, 370);  // in the demo's first frame

Validation validate(const std::string& name, const Backend& a, const Backend& b) {
  const auto model = load_model(ModelSpec(name));
  Engine engine;
  Validator validator({engine}, {{{model, &a}, {model, &b}}});
  validator.add_frame(open_source("demo", {})->read()->image, {model->crop_around(man)});
  return validator.finish(true);
}

/// Changes the bias of the convolution that gives this tensor.
Backend with_fault(const std::string& layer, float added) {
  return tampered_backend([=](Graph& graph) {
    Tensor& bias = graph.values[std::ranges::find(graph.nodes, graph.find(layer), &Node::output)->inputs[2]].constant;
    bias = bias.as(DType::f32).clone();
    for (int64_t i = 0; i < bias.size(); i += 2) bias.floats()[i] += added;
  });
}

/// Adds to some of the five numbers (x, y, z, visibility, presence) of some of BlazePose's points.
Backend with_coordinate_fault(int points, int number, float added) {
  return tampered_backend([=](Graph& graph) {
    const auto is_head = [&](const Node& node) {
      return node.inputs.size() == 3 && graph.shape(node.inputs[2]) == Shape{195};
    };
    Tensor& bias = graph.values[std::ranges::find_if(graph.nodes, is_head)->inputs[2]].constant;
    bias = bias.as(DType::f32).clone();
    for (int point = 0; point < points; ++point) bias.floats()[5 * point + number] += added;
  });
}

TEST(Validation, PassesCpuAndDoesNotFailTheSimulator) {
  for (const std::string& model : {std::string("blazepose"), checkpoint("simple").string()}) {
    const Validation exact = validate(model, find_backend("reference"), find_backend("cpu"));
    EXPECT_EQ(exact.verdict, Verdict::pass);
    EXPECT_EQ(exact.frames_matched, 1);
    EXPECT_GT(exact.pose.layers.size(), 20);
    EXPECT_EQ(validate(model, find_backend("reference"), find_backend("ane-sim")).verdict, Verdict::warn);
  }
}

TEST(Validation, NamesAPlantedFault) {
  for (const auto& [model, layer] : {std::pair<std::string, std::string>{"blazepose", "model_1/model/re_lu_19/Relu6"},
                                     {checkpoint("simple"), "backbone.encoder.layer.1.attention.attention.value"}}) {
    for (const char* trusted : {"reference", "ane-sim"}) {
      for (const float added : {3.0F, NAN}) {
        const Validation report = validate(model, find_backend(trusted), with_fault(layer, added));
        EXPECT_EQ(report.verdict, Verdict::fail);
        EXPECT_EQ(report.pose.blame.value_or(Blame()).layer, layer) << trusted << " " << added;
      }
    }
  }
}

TEST(Validation, JudgesTheOutputsBesideTheHeatmaps) {
  const auto verdict = [](int points, int number, float added) {
    return validate("blazepose", find_backend("cpu"), with_coordinate_fault(points, number, added)).verdict;
  };
  EXPECT_EQ(verdict(39, 0, 0), Verdict::pass);
  EXPECT_EQ(verdict(1, 0, 2), Verdict::warn) << "one joint, a little";
  EXPECT_EQ(verdict(1, 0, 40), Verdict::fail) << "one joint, far";
  EXPECT_EQ(verdict(39, 0, 16), Verdict::fail) << "every joint";
  EXPECT_EQ(verdict(1, 3, -16), Verdict::fail) << "a joint is no longer seen";
}

TEST(Validation, FlagsValuesNearTheLimitOfFloat16) {
  const std::string layer = "backbone.encoder.layer.0.attention.attention.value";
  const Validation report = validate(checkpoint("simple"), find_backend("cpu"), with_fault(layer, 5e4F));
  EXPECT_EQ(std::ranges::find_if(report.pose.layers, &LayerReport::near_half_limit)->name, layer);
}

}  // namespace
}  // namespace posescope::test
