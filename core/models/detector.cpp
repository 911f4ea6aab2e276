#include "models/detector.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "models/files/family.h"
#include "models/foreign_files.h"
#include "models/mediapipe/blazepose.h"
#include "pose/pose_nms.h"

namespace posescope {
namespace {

/// The default detector comes first.
std::vector<DetectorKind>& kinds() {
  static std::vector<DetectorKind> table{blazepose_detector(), file_detector()};
  return table;
}

}  // namespace

Candidate Detector::expect(const Detection& missing) const {
  return {missing.score, missing.box, model_->crop_for(missing)};
}

bool Detector::explains(const Detection& person, const Candidate& candidate) const {
  constexpr float matching_iou = 0.5F;  // The usual limit at which two boxes count as one.
  return iou(person.box, candidate.box) > matching_iou;
}

std::optional<Detection> Detector::confirm(const cv::Mat& image, const Candidate& candidate,
                                           const std::vector<Detection>& known, const RunBatch& run) const {
  Detection person = model_->infer_one(image, candidate.crop.value_or(model_->crop_around(candidate.box)), run);
  if (!(person.score >= model_->start_score) || is_duplicate(person, known)) return std::nullopt;
  return person;
}

void add_detector(DetectorKind kind) { kinds().push_back(std::move(kind)); }

std::string detector_names() {
  std::vector<std::string> names;
  for (const DetectorKind& kind : kinds()) names.push_back(kind.names);
  return join(names, ", ");
}

std::vector<ListedModel> listed_detectors() {
  std::vector<ListedModel> all;
  for (const DetectorKind& kind : kinds()) {
    if (kind.list) std::ranges::copy(kind.list(), std::back_inserter(all));
  }
  return all;
}

const DetectorKind& find_detector(const ModelSpec& spec) {
  if (spec.empty()) return kinds().front();
  refuse_foreign_model(spec.name);
  for (const DetectorKind& kind : kinds()) {
    if ((spec.settings.empty() || kind.takes_settings) && kind.recognises(spec.name)) return kind;
  }
  if (fs::path(spec.name).has_extension() && !fs::exists(spec.name))
    fail("detector '{}' is no file or folder", spec.name);
  fail("unknown detector '{}'; the detectors are {}", spec.text, detector_names());
}

std::shared_ptr<const Detector> load_detector(const ModelSpec& spec, std::shared_ptr<const PoseModel> model,
                                              const Progress& progress) {
  const fs::file_time_type written = spec.last_written();
  const std::shared_ptr<Detector> detector = find_detector(spec).load(spec, std::move(model), progress);
  detector->written = written;
  return detector;
}

}  // namespace posescope
