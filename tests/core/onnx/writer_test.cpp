#include "onnx/export/writer.h"

#include "models/families.h"
#include "networks.h"
#include "support.h"

namespace posescope::test {
namespace {

TEST(OnnxWriter, WeightsThatDoNotFitGoBesideTheFile) {
  const Folder folder;
  const Graph graph = load_networks(ModelSpec(checkpoint("classic")), {})[0].graph;
  EXPECT_THAT(onnx::write(graph, DType::f32, folder / "whole.onnx", {}), testing::ElementsAre(folder / "whole.onnx"));
  EXPECT_THAT(onnx::write(graph, DType::f32, folder / "net.onnx", {}, 5000),
              testing::ElementsAre(folder / "net.onnx", folder / "net.onnx.data"));
  EXPECT_GT(fs::file_size(folder / "net.onnx.data"), fs::file_size(folder / "net.onnx"));
  const std::vector<Tensor> input{Random().tensor(graph.shape(graph.inputs[0]))};
  const Graph read = load_networks(ModelSpec(folder / "net.onnx"), {})[0].graph;
  EXPECT_LT(compare(expected_of(graph, input)[0], expected_of(read, input)[0]).max_abs, 1e-4);
}

}  // namespace
}  // namespace posescope::test
