#include "models/files/kinds.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "models/decoders/top_down_model.h"
#include "models/decoders/whole_frame_model.h"
#include "models/files/cuts.h"
#include "models/mediapipe/blazepose.h"

namespace posescope {
namespace {

const ModelSettings imagenet{{"order", "rgb"},
                             {"mean", "123.675/116.28/103.53"},
                             {"std", "58.395/57.12/57.375"},
                             {"size", "192x256"},
                             {"padding", "1.25"},
                             {"peak", "auto"},
                             {"skeleton", "auto"}};
const ModelSettings rtmdet{
    {"order", "bgr"}, {"mean", "103.53/116.28/123.675"}, {"std", "57.375/57.12/58.395"}, {"size", "320x320"}};
const ModelSettings yolox{{"order", "bgr"}, {"mean", "0"}, {"std", "1"}, {"size", "640x640"}};

[[noreturn]] void fail_as_unknown(const Graph& graph) {
  std::vector<std::string> outputs;
  for (const Port& port : graph.ports(Direction::output)) outputs.push_back(port.name + " " + to_string(port.shape));
  fail(
      "its outputs ({:.200}) are not heatmaps, SimCC, MoveNet's, BlazePose's, Ultralytics', YOLOX's or RTMDet's; infer "
      "and export still take it",
      join(outputs, ", "));
}

/// Heatmaps and SimCC bins must both have the crop's aspect.
bool has_aspect(const Graph& graph, int64_t width, int64_t height) {
  const double ratio = picture_size(graph).aspectRatio() * static_cast<double>(height) / static_cast<double>(width);
  return std::abs(ratio - 1) <= 0.1;
}

TopDownSettings top_down_settings(const Preprocessing& given) { return {given.sampling, given.padding, given.peak}; }

/// Heatmaps have their channels where the input has them, unless only the other way gives the crop's aspect.
std::shared_ptr<PoseModel> make_heatmap_model(Graph graph, const Preprocessing& preprocessing) {
  const Shape shape = graph.shape(graph.outputs[0]);
  if (graph.outputs.size() != 1 || shape.size() != 4 || shape[0] != 1 || shape[2] < 4) fail_as_unknown(graph);
  const bool first = has_aspect(graph, shape[3], shape[2]), last = has_aspect(graph, shape[2], shape[1]);
  if (!first && !last) fail_as_unknown(graph);
  if (last && (!first || has_channels_last(graph.shape(graph.inputs[0])))) {
    const ValueId maps = graph.outputs[0];
    graph.outputs = {graph.add(graph.values[maps].name + ".planar", Transpose{{0, 3, 1, 2}}, {maps})};
  }
  return heatmap_model(std::move(graph), top_down_settings(preprocessing));
}

NetworkKind heatmaps(const NetworkFile& file) {
  ModelSettings usual = imagenet;
  // ViTPose is trained with UDP, and most convolutional networks without.
  const bool attends = file.has_operator({"MatMul", "BATCH_MATMUL"}) && file.has_operator({"Softmax", "SOFTMAX"});
  usual["grid"] = attends || file.has_operator({"Attention"}) ? "udp" : "stride";
  return {"heatmaps", {}, usual, make_heatmap_model};
}

/// Converters rename and reorder the outputs. Without names to go by, x is the one that gives the crop's aspect.
std::shared_ptr<PoseModel> make_simcc_model(Graph graph, const Preprocessing& preprocessing) {
  const Shape first = graph.shape(graph.outputs[0]), second = graph.shape(graph.outputs[1]);
  if (first.size() != 3 || second.size() != 3 || first[0] != 1 || second[0] != 1 || first[1] != second[1])
    fail_as_unknown(graph);
  if (!has_aspect(graph, first[2], second[2])) {
    if (!has_aspect(graph, second[2], first[2])) fail_as_unknown(graph);
    std::swap(graph.outputs[0], graph.outputs[1]);
  }
  return simcc_model(std::move(graph), top_down_settings(preprocessing));
}

NetworkKind simcc(const NetworkFile& file) {
  const bool y_first = file.outputs[0].name == "simcc_y";
  const Declared &x = file.outputs[y_first ? 1 : 0], &y = file.outputs[y_first ? 0 : 1];
  ModelSettings usual = imagenet;
  const auto has_bins = [](const Declared& axis) { return axis.shape.size() == 3 && is_side(axis.shape[2] / 2); };
  if (has_bins(x) && has_bins(y)) usual["size"] = fmt::format("{}x{}", x.shape[2] / 2, y.shape[2] / 2);
  return {"SimCC", {x.name, y.name}, usual, make_simcc_model};
}

/// Of the two heads of offsets, MoveNet reads the one from the centre first. The sizes tell the others apart.
std::shared_ptr<PoseModel> make_movenet_model(Graph graph, const Preprocessing& preprocessing) {
  const auto size = [&](ValueId id) { return count(graph.shape(id)); };
  std::vector<ValueId>& heads = graph.outputs;
  std::ranges::stable_sort(heads, {}, size);
  const int64_t cells = (picture_size(graph) / 4).area(), joints = graph.shape(heads[1]).back();
  if (size(heads[0]) != cells || size(heads[1]) != cells * joints || size(heads[2]) != 2 * cells * joints ||
      size(heads[3]) != size(heads[2]))
    fail_as_unknown(graph);
  return movenet_model(std::move(graph), top_down_settings(preprocessing));
}

/// With no cut, the file has the four heads as its outputs, as an export of MoveNet does.
NetworkKind movenet(const std::vector<std::string>& cut) {
  const ModelSettings pixels{{"order", "rgb"}, {"mean", "0"}, {"std", "1"}};
  ModelSettings usual = pixels;
  usual.insert({{"size", "192x192"}, {"padding", "1.25"}, {"skeleton", "auto"}});
  NetworkKind kind{"MoveNet", cut, usual, make_movenet_model};
  kind.certain["padding"] = usual.at("padding");
  return kind;
}

/// Without metadata, a network is taken for a pose model if its rows hold one class and a skeleton's joints.
int64_t joints_in(const Graph& graph, const std::string& skeleton) {
  const Shape& shape = graph.shape(graph.outputs[0]);
  if (shape.size() != 3) return 0;
  const int64_t rows = shape[is_anchor_count(shape[2], picture_size(graph)) ? 1 : 2], joints = (rows - 5) / 3;
  if (rows != 5 + 3 * joints || joints < 1) return 0;
  return skeleton != "auto" || !usual_skeleton(joints)->edges.empty() ? joints : 0;
}

NetworkKind ultralytics(const NetworkFile& file, const std::optional<std::string>& cut, bool as_detector) {
  const std::string task = file.stated("task"), joints = file.stated("kpt_shape");
  const bool suppresses = file.has_operator({"NonMaxSuppression", "NON_MAX_SUPPRESSION_V4", "NON_MAX_SUPPRESSION_V5"});
  const bool end_to_end = cut ? !suppresses : lower_case(file.stated("end2end")) == "true";
  const auto make = [=](Graph graph, const Preprocessing& given) {
    YoloLayout layout{.as_detector = as_detector,
                      .corners = given.corners,
                      .end_to_end = end_to_end,
                      .boxes_in_fractions = given.boxes_in_fractions,
                      .joints_in_fractions = given.joints_in_fractions};
    if (const std::vector<double> n = numbers_in(joints); task == "pose" && !joints.empty()) {
      if (n.size() != 2 || !(n[0] >= 1 && n[0] < 1e6) || (n[1] != 2 && n[1] != 3))
        fail("its metadata's kpt_shape must be like [17, 3]");
      layout.joints = std::llround(n[0]);
      layout.fields = std::llround(n[1]);
    } else if (task != "detect") {
      layout.joints = joints_in(graph, given.skeleton);
    }
    return yolo_model(std::move(graph), given.sampling, layout);
  };
  const ModelSettings pixels{{"order", "rgb"}, {"mean", "0"}, {"std", "255"}};
  NetworkKind kind{"Ultralytics", {}, pixels, make, {{"boxes", cut || end_to_end ? "corners" : "centres"}}};
  if (cut) kind.outputs = {*cut};
  kind.usual.insert({{"size", "640x640"}, {"unit", "auto"}, {"skeleton", "auto"}, *kind.certain.begin()});
  if (!task.empty()) kind.certain.insert(pixels.begin(), pixels.end());
  return kind;
}

/// Without metadata, Ultralytics' output is told from YOLOX's by having its anchors last.
bool has_anchors_last(const NetworkFile& file) {
  const Shape &input = file.inputs[0].shape, &output = file.outputs[0].shape;
  if (input.size() != 4 || output.size() != 3) return false;
  const size_t rows = has_channels_last(input) ? 1 : 2;
  const auto side = [&](size_t axis) { return static_cast<int>(std::min<int64_t>(input[axis], 1 << 16)); };
  return output[2] == 0 ? output[1] > 0 : is_anchor_count(output[2], {side(rows + 1), side(rows)});
}

NetworkKind deployed_detector(const NetworkFile& file) {
  // RTMDet weighs its channels by their means, and YOLOX doesn't.
  return {"a detector from MMDeploy", tensors_before_nms(file),
          file.has_operator({"GlobalAveragePool"}) ? rtmdet : yolox,
          [](Graph graph, const Preprocessing& preprocessing) {
            if (std::ranges::count(graph.ports(Direction::output), "dets", &Port::name) > 0) fail_as_unknown(graph);
            return corners_model(std::move(graph), preprocessing.sampling);
          }};
}

NetworkKind makers_yolox(const NetworkFile& file) {
  return {"YOLOX", {}, yolox, [decodes = file.has_operator({"Exp", "EXP"})](Graph graph, const Preprocessing& given) {
            if (decodes) fail("this YOLOX decodes its own boxes; export it without --decode_in_inference");
            return yolox_model(std::move(graph), given.sampling);
          }};
}

}  // namespace

NetworkKind kind_of(const NetworkFile& file, bool as_detector) {
  const auto gives = [&](const char* name) { return std::ranges::count(file.outputs, name, &Declared::name) > 0; };
  if (gives("dets") && gives("labels")) return deployed_detector(file);
  if (std::ranges::count(file.outputs, blazepose_landmarks_shape, &Declared::shape) > 0)
    return {"BlazePose", {}, {}, [](const Graph& graph, const Preprocessing&) { return blazepose_model(graph); }};
  if (const std::vector<std::string> heads = movenet_heads(file); !heads.empty() || file.outputs.size() == 4)
    return movenet(heads);
  if (file.outputs.size() == 2) return simcc(file);

  const std::optional<std::string> head = head_before_selection(file);
  const bool says_so = file.stated("task") == "pose" || file.stated("task") == "detect";
  if (file.outputs.size() == 1 && (says_so || head || has_anchors_last(file)))
    return ultralytics(file, head, as_detector);
  return file.outputs.size() == 1 && file.outputs[0].shape.size() == 3 ? makers_yolox(file) : heatmaps(file);
}

}  // namespace posescope
