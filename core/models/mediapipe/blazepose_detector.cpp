// This is the default detector. A face detector finds those who face the camera, and BlazePose's own finds many of the
// others.
#include "base/error.h"
#include "graph/rewrites.h"
#include "models/mediapipe/blazepose.h"
#include "models/mediapipe/face_detector.h"
#include "models/mediapipe/survey.h"
#include "pose/heads.h"
#include "pose/pose_nms.h"

namespace posescope {
namespace {

constexpr int tile_side = 224, anchor_fields = 12, all_anchors = 2254;
constexpr float middle_share = 0.6F;      // The tiles between the whole frame and the small ones take this share of it.
constexpr size_t most_tiles_a_frame = 4;  // Any more tiles than this are a full search.
const std::vector<AnchorGrid> head_anchors{{28, 2}, {14, 2}, {7, 6}};

/// The crop is one for a standing body under the face. It also serves for someone who sits or is cut off.
Candidate face_candidate(const AnchorBox& hit) {
  const float width = hit.box.width;
  const float angle = std::cos(hit.angle) > by_heads.upright_cosine ? 0 : hit.angle;
  const Point hips = centre_of(hit.box) + rotated({0, by_heads.faces_to_hips * width}, angle);
  const Crop body{hips, cv::Size2f(width, width) * by_heads.faces_in_crop, angle};
  return {.score = hit.score, .box = hit.box, .crop = body, .sure = hit.score >= by_heads.sure_face, .is_face = true};
}

std::vector<Candidate> face_candidates(const std::vector<AnchorBox>& hits) {
  std::vector<Candidate> faces;
  for (const AnchorBox& hit : hits) {
    if (hit.score > usual_anchor_score && hit.box.width >= by_heads.least_face_px) faces.push_back(face_candidate(hit));
  }
  return faces;
}

/// A hit of BlazePose's detector begins with the middle of the hips, and a point on a circle around the body.
std::vector<Candidate> head_candidates(const std::vector<AnchorBox>& hits) {
  std::vector<Candidate> heads;
  for (const AnchorBox& hit : hits) {
    if (hit.score > usual_anchor_score) heads.push_back({hit.score, hit.box, body_crop(hit.points[0], hit.points[1])});
  }
  return heads;
}

/// Any model's crop will do, once it is square.
Crop squared(const Crop& crop) { return {crop.centre, {crop.size.height, crop.size.height}, crop.angle}; }

/// Tells whether the network has taken the paint for a head, which means that the pose is a neighbour's.
bool has_painted_head(const Detection& person) {
  const Point head = head_of(person).centre;
  return std::ranges::any_of(person.crop.painted, [&](const Circle& paint) { return paint.contains(head); });
}

class BlazePoseDetector final : public HeadDetector {
 public:
  /// The detector's crops suit only BlazePose's landmark networks, so for any other model the built-in one confirms
  /// them.
  BlazePoseDetector(const Graph& network, const std::shared_ptr<const PoseModel>& model)
      : HeadDetector(model->crop_convention == blazepose ? model : load_model(ModelSpec::of(blazepose, {}))),
        graph_(with_outputs(network, {blazepose_output(network, {1, all_anchors, anchor_fields}),
                                      blazepose_output(network, {1, all_anchors, 1})})) {
    if (graph_.inputs.size() != 1 || graph_.shape(graph_.inputs[0]) != Shape{1, tile_side, tile_side, 3})
      fail("this is not a BlazePose detector: its input is not [1, 224, 224, 3]");
    // Both networks see only people who fill much of their input. A tile of few pixels seldom finds one.
    tiling = {
        .scales = {{1, 0.3}, {middle_share, 0.5}, {0.3F, 2}}, .least_side = least_tile_px, .blurry_side = tile_side};
  }

  std::vector<const Graph*> networks() const override { return {&graph_, &faces_.graph, &model_->graph}; }

  std::vector<Candidate> detect(const cv::Mat& image, std::span<const Crop> tiles, const RunBatch& run) const override {
    // The face detector's range is wide, so after a full search the whole frame and the small tiles are enough for it.
    std::vector<Crop> face_tiles(tiles.begin(), tiles.end());
    const float middle_side = middle_share * long_side(image);
    if (tiles.size() <= most_tiles_a_frame)
      std::erase_if(face_tiles, [&](const Crop& tile) { return tile.size.width == middle_side; });
    std::vector<Candidate> found = detect_faces(image, face_tiles, run);
    std::vector<Crop> large(tiles.begin(), tiles.end());
    std::erase_if(large, [](const Crop& tile) { return tile.size.width < by_heads.least_head_tile_px; });
    std::ranges::move(detect_heads(image, large, run), std::back_inserter(found));
    return found;
  }

  /// Coarse tiles show where somebody may be, and only those places get a closer look.
  std::vector<Candidate> detect_in_still(const cv::Mat& image, std::span<const Crop>,
                                         const RunBatch& run) const override {
    constexpr float faint_score = 0.2F;
    const std::vector<AnchorBox> faces = faces_.detect(image, tiles_of(image, for_faces), run, faint_score);
    std::vector<Candidate> found = face_candidates(faces);
    std::vector<Box> settled;
    for (const AnchorBox& face : faces) {
      if (face.score >= by_heads.plain_face) settled.push_back(face.box);
    }
    std::ranges::move(detect_faces(image, closer_looks(faces, settled, for_faces), run), std::back_inserter(found));
    std::ranges::move(detect_faces(image, tiles_along_crowds(image, found), run), std::back_inserter(found));
    if (long_side(image) < for_heads.least_side) return found;

    const std::vector<AnchorBox> heads =
        detect_in(image, tiles_of(image, for_heads), graph_, head_anchors, run, faint_score);
    std::ranges::move(head_candidates(heads), std::back_inserter(found));
    settled.clear();
    for (const Candidate& candidate : found) {
      if (candidate.sure || !candidate.is_face) settled.push_back(candidate.box);
    }
    std::ranges::move(detect_heads(image, closer_looks(heads, settled, for_heads), run), std::back_inserter(found));
    return found;
  }

  /// The tile turns with the body, so that the face of someone who lies or is upside down is upright in it.
  std::vector<Candidate> faces_around(const cv::Mat& image, const Detection& person,
                                      const RunBatch& run) const override {
    const Circle head = head_of(person);
    const float side = by_heads.heads_in_tile * head.radius;
    return detect_faces(image, std::array{Crop{head.centre, {side, side}, person.next_crop.angle}}, run);
  }

  bool sees_head(const cv::Mat& image, const Detection& person, const RunBatch& run) const override {
    return std::ranges::any_of(detect_heads(image, std::array{squared(model_->crop_for(person))}, run),
                               [&](const Candidate& head) { return explains(person, head); });
  }

  Candidate expect(const Detection& missing) const override {
    const Circle head = head_of(missing);
    return {.box = expanded({head.centre, cv::Size2f()}, head.radius / head_to_face),
            .crop = squared(missing.next_crop),
            .sure = true};
  }

  bool explains(const Detection& person, const Candidate& head) const override {
    const Keypoint* nose = person.joint(Joint::nose);
    const Point centre = centre_of(head.box);
    if (nose == nullptr) return person.box.contains(centre);
    return cv::norm(nose->at - centre) < by_heads.nose_offset * head.box.width;
  }

  std::optional<Detection> confirm(const cv::Mat& image, const Candidate& candidate,
                                   const std::vector<Detection>& known, const RunBatch& run) const override {
    // The box of BlazePose's detector is a fifth of its tile whatever the head's size, so the body's crop gives that.
    const Circle own{centre_of(candidate.box), candidate.crop.value().size.height / by_heads.heads_in_crop};
    const Infer infer = [&](const Crop& crop) {
      return model_->infer_one(image, model_->with_neighbours_painted(crop, own, candidate.heads), run);
    };
    const Detection first = infer(candidate.crop.value());
    if (!(first.score >= by_heads.hopeless_pose) || is_duplicate(first, known)) return std::nullopt;
    std::optional<Detection> person = candidate.is_face ? pose_under_face(candidate, first, infer)
                                                        : pose_without_face(image, candidate, first, infer, run);
    if (person && (is_duplicate(*person, known) || has_painted_head(*person))) return std::nullopt;
    return person;
  }

 private:
  using Infer = std::function<Detection(const Crop&)>;

  /// Returns the best of three passes, each through the crop that the last gave, since those can slip off someone who
  /// sits.
  std::optional<Detection> pose_under_face(const Candidate& face, const Detection& first, const Infer& infer) const {
    std::vector<Detection> poses{first, infer(first.next_crop)};
    poses.push_back(infer(poses.back().next_crop));
    const bool beyond_doubt = face.score >= by_heads.plain_face && face.box.width >= 2 * by_heads.least_face_px;
    const float needed = beyond_doubt ? model_->start_score - by_heads.hidden_body : model_->start_score;
    std::erase_if(poses, [&](const Detection& pose) { return !(pose.score >= needed && owns_face(pose, face.box)); });
    if (poses.empty()) return std::nullopt;
    return std::ranges::max(poses, {}, &Detection::score);
  }

  /// A detector's crop is rough, so the pose that counts comes from the crop that the first pass gave. A thing that
  /// resembles a person can pass that by a little, so such a pose must also pass both networks once more.
  std::optional<Detection> pose_without_face(const cv::Mat& image, const Candidate& candidate, const Detection& first,
                                             const Infer& infer, const RunBatch& run) const {
    const Detection second = infer(first.next_crop);
    if (!(second.score >= model_->start_score)) return std::nullopt;
    if (second.score >= model_->clear_score() || candidate.sure) return second;
    const Detection third = infer(second.next_crop);
    if (!(third.score >= model_->start_score) || !sees_head(image, third, run)) return std::nullopt;
    return third.score > second.score ? third : second;
  }

  std::vector<Candidate> detect_faces(const cv::Mat& image, std::span<const Crop> tiles, const RunBatch& run) const {
    return face_candidates(faces_.detect(image, tiles, run));
  }

  std::vector<Candidate> detect_heads(const cv::Mat& image, std::span<const Crop> tiles, const RunBatch& run) const {
    return head_candidates(detect_in(image, tiles, graph_, head_anchors, run));
  }

  Graph graph_;
  FaceDetector faces_;
};

}  // namespace

DetectorKind blazepose_detector() {
  return {.names = blazepose,
          .recognises = [](const std::string& name) { return name == blazepose || is_task_file(name); },
          .load =
              [](const ModelSpec& spec, const std::shared_ptr<const PoseModel>& model, const Progress&) {
                const Graph network = read_pose_detector(spec.name);
                return with_context(spec.name, [&] { return std::make_shared<BlazePoseDetector>(network, model); });
              },
          .list =
              [] {
                return std::vector<ListedModel>{{blazepose, "BlazePose", 0, 3, "", true, "built in"}};
              }};
}

}  // namespace posescope
