#include "inference/calibration.h"

#include <algorithm>

#include "base/error.h"
#include "inference/lane.h"
#include "models/known_picture.h"

namespace posescope {
namespace {

/// A network that was trained towards peaks of 1 stays well under this. RTMW's 384×288 files were trained towards 10.
constexpr float highest_unit_peak = 2;

/// Such a network gives about this much for the known person's best joints.
constexpr float usual_sure_score = 0.9F;

/// Returns the third best joint's score on the known picture, since one or two may be wild.
float sure_score(const PoseModel& model, const CompileOptions& options) {
  const KnownPicture known = read_known_picture();
  const Crop crop = model.crop_around(known.person);
  Runner runner(model.graph, find_backend("cpu"), options);
  model.fill_input(known.image, crop, runner.inputs[0]);
  runner.run();
  const Detection person = model.read(runner.outputs, crop).at(0);
  std::vector<float> scores;
  for (const Keypoint& joint : person.keypoints) scores.push_back(std::isfinite(joint.score) ? joint.score : 0);
  std::ranges::sort(scores, std::greater());
  return scores.at(std::min<size_t>(2, scores.size() / 2));
}

}  // namespace

std::shared_ptr<const PoseModel> load_calibrated_model(const ModelSpec& spec, const CompileOptions& options,
                                                       const Parts& parts) {
  const std::shared_ptr<PoseModel> model = load_model(spec, options.progress, parts);
  if (!model->peak) {
    const float score = sure_score(*model, options);
    model->peak = score > highest_unit_peak ? score / usual_sure_score : 1;
  }
  return model;
}

}  // namespace posescope
