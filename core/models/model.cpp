#include "models/model.h"

#include "base/error.h"
#include "pose/fusion.h"
#include "pose/heads.h"
#include "pose/pose_nms.h"

namespace posescope {

Tensor as_pixels(const Tensor& input) {
  const Tensor picture = input.reshaped({input.shape[1], input.shape[2], input.shape[3]});
  return has_channels_last(input.shape) ? picture : picture.permuted({1, 2, 0});
}

cv::Size picture_size(const Graph& graph) {
  const Shape& shape = graph.shape(graph.inputs[0]);
  const size_t rows = has_channels_last(shape) ? 1 : 2;
  return {static_cast<int>(shape[rows + 1]), static_cast<int>(shape[rows])};
}

std::vector<Detection> PoseModel::infer(const cv::Mat& image, std::span<const Crop> crops, const RunBatch& run) const {
  const auto fill = [&](const Crop& crop, const Tensor& input) { fill_input(image, crop, input); };
  return run_on_crops(run, graph, crops, fill, [&](const Crop& crop, std::span<const Tensor> outputs) {
    std::vector<Detection> people = read(outputs, crop);
    for (Detection& person : people) {
      person.score = score_within(person, image.size());
      hide_outside(person, image.size());
    }
    return people;
  });
}

Detection PoseModel::infer_one(const cv::Mat& image, const Crop& crop, const RunBatch& run) const {
  return std::move(infer(image, std::span(&crop, 1), run).at(0));
}

void PoseModel::flip_average(Detection& person, const cv::Mat& image, const RunBatch& run) const {
  constexpr float turn = 0.2F;
  std::array crops{person.next_crop, person.next_crop};
  crops[0].angle -= turn;
  crops[0].size.width *= -1;
  crops[1].angle += turn;
  fuse_poses(person, infer(image, crops, run));
  hide_outside(person, image.size());
}

std::vector<Detection> PoseModel::read(std::span<const Tensor> outputs, const Crop& crop) const {
  return completed(decode(by_name(outputs), crop), crop);
}

std::vector<Detection> PoseModel::read_all(std::span<const Tensor> outputs, const Crop& crop) const {
  constexpr float faintest = 0.001F;  // Ultralytics' validation takes this threshold.
  return completed(decode_from(by_name(outputs), crop, faintest), crop);
}

Model::Outputs Model::by_name(std::span<const Tensor> outputs) const {
  Outputs named;
  for (size_t i = 0; i < outputs.size(); ++i) named[output_names.at(i)] = outputs[i];
  return named;
}

std::vector<Detection> PoseModel::completed(std::vector<Detection> people, const Crop& crop) const {
  if (!one_stage && people.size() != 1) fail("{}: a top-down model must give one person a crop", name);
  for (Detection& person : people) {
    person.skeleton = skeleton;
    person.box = box_around(person.keypoints);
    person.crop = crop;
    person.crop_convention = crop_convention;
    if (person.next_crop == Crop()) person.next_crop = crop_from_joints(person);
    person.next_crop.painted = crop.painted;
  }
  return people;
}

Crop PoseModel::crop_for(const Detection& person) const {
  return person.crop_convention == crop_convention ? person.next_crop : crop_from_joints(person);
}

Crop PoseModel::with_neighbours_painted(Crop crop, const Circle& own, const std::vector<Circle>& heads) const {
  crop.painted = blends_neighbours ? neighbours_in(crop, own, heads) : std::vector<Circle>();
  return crop;
}

Crop PoseModel::crop_from_joints(const Detection& person) const { return crop_around(body_box(person)); }

}  // namespace posescope
