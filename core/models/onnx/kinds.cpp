#include "models/onnx/kinds.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "models/decoders/top_down_model.h"
#include "models/decoders/whole_frame_model.h"
#include "onnx/import/import.h"

namespace posescope::onnx {
namespace {

const ModelSettings imagenet{{"order", "rgb"},
                             {"mean", "123.675/116.28/103.53"},
                             {"std", "58.395/57.12/57.375"},
                             {"size", "192x256"},
                             {"padding", "1.25"},
                             {"peak", "auto"}};
const ModelSettings rtmdet{
    {"order", "bgr"}, {"mean", "103.53/116.28/123.675"}, {"std", "57.375/57.12/58.395"}, {"size", "320x320"}};
const ModelSettings yolox{{"order", "bgr"}, {"mean", "0"}, {"std", "1"}, {"size", "640x640"}};
const ModelSettings ultralytics{{"order", "rgb"}, {"mean", "0"}, {"std", "255"}, {"size", "640x640"}};

/// Holds what the file's outputs and metadata tell, before its shapes are known.
struct Kind {
  std::vector<std::string> outputs;
  ModelSettings usual;
  std::function<std::shared_ptr<PoseModel>(Graph, const Preprocessing&)> make;
  bool certain = false;  // This kind's exporter has no other settings.
};

[[noreturn]] void fail_as_unknown(const Graph& graph) {
  std::vector<std::string> outputs;
  for (const Port& port : graph.ports(Direction::output)) outputs.push_back(port.name + " " + to_string(port.shape));
  fail(
      "its outputs ({:.200}) are not heatmaps, SimCC, Ultralytics' pose, YOLOX or RTMDet; infer and export still take "
      "it",
      join(outputs, ", "));
}

/// Heatmaps and SimCC bins must both have the crop's aspect.
void expect_aspect(const Graph& graph, int64_t width, int64_t height) {
  const double ratio = picture_size(graph).aspectRatio() * static_cast<double>(height) / static_cast<double>(width);
  if (std::abs(ratio - 1) > 0.1) fail_as_unknown(graph);
}

Kind heatmaps(const File& file) {
  ModelSettings usual = imagenet;
  // ViTPose is trained with UDP, and most convolutional networks without.
  usual["grid"] = file.has_operator("MatMul") && file.has_operator("Softmax") ? "udp" : "stride";
  return {{}, usual, [](Graph graph, const Preprocessing& preprocessing) {
            const Shape shape = graph.shape(graph.outputs[0]);
            if (graph.outputs.size() != 1 || shape.size() != 4 || shape[0] != 1 || shape[2] < 4) fail_as_unknown(graph);
            expect_aspect(graph, shape[3], shape[2]);
            return heatmap_model(std::move(graph), preprocessing.sampling, preprocessing.padding);
          }};
}

Kind simcc(const File& file) {
  const bool y_first = file.outputs[0].name == "simcc_y";
  const Declared &x = file.outputs[y_first ? 1 : 0], &y = file.outputs[y_first ? 0 : 1];
  ModelSettings usual = imagenet;
  if (x.shape.size() == 3 && y.shape.size() == 3 && x.shape[2] * y.shape[2] > 0)
    usual["size"] = fmt::format("{}x{}", x.shape[2] / 2, y.shape[2] / 2);
  return {{x.name, y.name}, usual, [](Graph graph, const Preprocessing& preprocessing) {
            const Shape across = graph.shape(graph.outputs[0]), down = graph.shape(graph.outputs[1]);
            if (across.size() != 3 || down.size() != 3 || across[0] != 1 || across[1] != down[1])
              fail_as_unknown(graph);
            expect_aspect(graph, across[2], down[2]);
            return simcc_model(std::move(graph), preprocessing.sampling, preprocessing.padding);
          }};
}

Kind from_ultralytics(const File& file) {
  return {{},
          ultralytics,
          [&file](Graph graph, const Preprocessing& preprocessing) {
            if (file.metadata("task") == "detect") return yolo_model(std::move(graph), preprocessing.sampling, 0, 0);
            const std::vector<double> n = numbers_in(file.metadata("kpt_shape"));
            if (n.size() != 2 || !(n[0] >= 1 && n[0] < 1e6) || (n[1] != 2 && n[1] != 3))
              fail("its metadata's kpt_shape must be like [17, 3]");
            return yolo_model(std::move(graph), preprocessing.sampling, std::llround(n[0]), std::llround(n[1]));
          },
          true};
}

Kind kind_of(const File& file) {
  const auto gives = [&](const char* name) { return std::ranges::count(file.outputs, name, &Declared::name) > 0; };
  if (file.metadata("task") == "pose" || file.metadata("task") == "detect") return from_ultralytics(file);
  if (gives("dets") && gives("labels")) {
    // RTMDet weighs its channels by their means, and YOLOX doesn't.
    return {tensors_before_nms(file), file.has_operator("GlobalAveragePool") ? rtmdet : yolox,
            [](Graph graph, const Preprocessing& preprocessing) {
              if (std::ranges::count(graph.ports(Direction::output), "dets", &Port::name) > 0) fail_as_unknown(graph);
              return corners_model(std::move(graph), preprocessing.sampling);
            }};
  }
  if (file.outputs.size() == 2) return simcc(file);
  if (file.outputs.size() > 1 || file.outputs[0].shape.size() != 3) return heatmaps(file);
  return {{}, yolox, [&file](Graph graph, const Preprocessing& preprocessing) {
            if (file.has_operator("Exp"))
              fail("this YOLOX decodes its own boxes; export it without --decode_in_inference");
            const Shape shape = graph.shape(graph.outputs[0]);
            if (shape.size() == 3 && shape[1] < shape[2] && shape[2] > 1000)
              fail("this looks like an export from Ultralytics, but its metadata, which says how to read it, is gone");
            return yolox_model(std::move(graph), preprocessing.sampling);
          }};
}

/// Holds what the file's own shape and the settings make of the input.
struct Input {
  Shape shape;
  bool is_picture;
  std::vector<InputSetting> settings;

  Input(const Source& source, const Kind& kind)
      : shape(source.file.inputs[0].shape), is_picture(shape.size() == 4 && (shape[1] == 3 || shape[1] == 0)) {
    if (!shape.empty()) shape[0] = std::max<int64_t>(shape[0], 1);
    ModelSettings by_file = source.by_file;
    by_file.merge(settings_in_metadata(source.file));
    if (is_picture && shape[2] * shape[3] > 0) by_file["size"] = fmt::format("{}x{}", shape[3], shape[2]);
    // A peak that is measured is not an assumption.
    if (kind.usual.contains("peak")) by_file.emplace("peak", kind.usual.at("peak"));
    if (kind.certain) by_file.insert(kind.usual.begin(), kind.usual.end());
    settings = merge_settings(source.by_user, by_file, kind.usual);
    if (!is_picture) return;
    const cv::Size size = Preprocessing(settings).size;
    const Shape wanted{shape[0], 3, size.height, size.width};
    for (size_t axis = 2; axis < 4; ++axis) {
      if (shape[axis] != 0 && shape[axis] != wanted[axis])
        fail("its input is fixed at {}, so its size can't be {}x{}", to_string(shape), size.width, size.height);
    }
    shape = wanted;
  }
};

Graph import_kind(const File& file, const Kind& kind, const Input& input) {
  if (count(input.shape) == 0)
    fail("its input {} has free axes, but is not [batch, 3, height, width]", to_string(input.shape));
  std::vector<std::string> outputs = kind.outputs;
  for (size_t i = 0; i < file.outputs.size() && kind.outputs.empty(); ++i) outputs.push_back(file.outputs[i].name);
  return import_graph(file, input.shape, outputs);
}

}  // namespace

std::shared_ptr<PoseModel> make_model(const Source& source) {
  const Kind kind = kind_of(source.file);
  const Input input(source, kind);
  if (!input.is_picture || input.shape[0] != 1)
    fail("expected an input [batch, 3, height, width] whose batch is 1 or free, not {}", to_string(input.shape));
  const Preprocessing preprocessing(input.settings);
  const std::shared_ptr<PoseModel> model = kind.make(import_kind(source.file, kind, input), preprocessing);
  model->peak = preprocessing.peak;
  model->input_settings = input.settings;
  return model;
}

ModelSettings metadata_of(const Source& source) {
  ModelSettings stated, metadata = source.file.all_metadata();
  for (const InputSetting& setting : Input(source, kind_of(source.file)).settings) {
    if (!setting.assumed) stated[setting.key] = setting.value;
  }
  for (const auto& [key, value] : as_metadata(stated)) metadata[key] = value;
  return metadata;
}

Graph make_graph(const Source& source) {
  const Kind kind = kind_of(source.file);
  return import_kind(source.file, kind, Input(source, kind));
}

}  // namespace posescope::onnx
