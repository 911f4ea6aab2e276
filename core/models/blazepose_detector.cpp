// BlazePose's detector, which looks for faces, and the two looks that confirm each.
#include <algorithm>

#include "base/error.h"
#include "graph/rewrites.h"
#include "models/anchors.h"
#include "models/blazepose.h"
#include "pose/duplicates.h"
#include "pose/sampling.h"

namespace posescope {
namespace {

constexpr int tile_side = 224, anchor_fields = 12, all_anchors = 2254;
constexpr float hopeless_score = 0.02F;  // after a first look, not worth a second

/// A hit's first points are the middle of the hips, and one on a circle around the body.
std::vector<Candidate> decode(std::span<const Tensor> outputs, const Crop& tile) {
  std::vector<Candidate> candidates;
  for (const Hit& hit : hits_in(outputs[0], outputs[1], {{28, 2}, {14, 2}, {7, 6}}, tile_side)) {
    candidates.push_back({hit.score,
                          {tile.to_frame(hit.box.tl()), tile.to_frame(hit.box.br())},
                          body_crop(tile.to_frame(hit.points[0]), tile.to_frame(hit.points[1]))});
  }
  return candidates;
}

class FaceDetector final : public Detector {
 public:
  /// Its crops suit only BlazePose's landmark networks, so for any other model the built-in one does the looking.
  FaceDetector(const Graph& network, const std::shared_ptr<const PoseModel>& model)
      : Detector(model->crop_convention == blazepose ? model : load_model(blazepose)),
        graph_(with_outputs(network, {blazepose_output(network, {1, all_anchors, anchor_fields}),
                                      blazepose_output(network, {1, all_anchors, 1})})) {
    if (graph_.inputs.size() != 1 || graph_.shape(graph_.inputs[0]) != Shape{1, tile_side, tile_side, 3})
      fail("this is not a BlazePose detector: its input is not [1, 224, 224, 3]");
    // It sees only people who fill much of its input. A tile of few pixels shows it blur, and seldom finds one.
    tiling = {.scales = {{1, 0.3}, {0.6F, 0.5}, {0.3F, 2}}, .least_side = 128, .blurry_side = tile_side};
  }

  std::vector<const Graph*> networks() const override { return {&graph_, &model_->graph}; }

  std::vector<Candidate> detect(const cv::Mat& image, std::span<const Crop> tiles, const RunBatch& run) const override {
    constexpr float unit = 2.0F / 255;
    const Sampling sampling{.scale = {unit, unit, unit}, .offset = {-1, -1, -1}};
    std::vector<Candidate> found;
    run(graph_, {.size = tiles.size(),
                 .fill =
                     [&](size_t i, const Tensor& input) {
                       sample(image, tiles[i], sampling, input.reshaped({tile_side, tile_side, 3}));
                     },
                 .read =
                     [&](size_t i, std::span<const Tensor> outputs) {
                       std::ranges::copy(decode(outputs, tiles[i]), std::back_inserter(found));
                     }});
    return found;
  }

  /// Any model's next crop will do, once it is square.
  Candidate expect(const Person& missing) const override {
    const Crop& next = missing.next;
    return {.crop = Crop{next.centre, {next.size.height, next.size.height}, next.angle}};
  }

  bool explains(const Person& person, const Candidate& face) const override {
    const Keypoint* nose = person.joint("nose");
    const Point centre = centre_of(face.box);
    return nose != nullptr ? cv::norm(nose->at - centre) < 0.5F * face.box.width : person.box.contains(centre);
  }

  /// The crop from a face is rough, so the look that counts goes through the crop that a first one gives.
  std::optional<Person> confirm(const cv::Mat& image, const Candidate& face, const std::vector<Person>& known,
                                const RunBatch& run) const override {
    const Person first = model_->look_at_one(image, face.crop.value(), run);
    if (!(first.score >= hopeless_score) || among(first, known)) return std::nullopt;
    return Detector::confirm(image, {.crop = first.next}, known, run);
  }

 private:
  Graph graph_;
};

}  // namespace

DetectorKind blazepose_detector() {
  return {.names = blazepose,
          .recognises = [](const std::string& name) { return name == blazepose || is_task_file(name); },
          .load =
              [](const std::string& name, const std::shared_ptr<const PoseModel>& model, const Progress&) {
                const Graph network = read_face_detector(name);
                return about(name, [&] { return std::make_shared<FaceDetector>(network, model); });
              },
          .list =
              [] {
                return std::vector<ListedModel>{{blazepose, 0, 3, "", true, "built in"}};
              }};
}

}  // namespace posescope
