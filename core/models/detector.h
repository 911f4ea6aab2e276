#pragma once

#include "models/families.h"
#include "pose/tiling.h"

namespace posescope {

/// A place where somebody may be.
struct Candidate {
  float score = 0;
  Box box;                      // around what the detector looks for, which may be only a face
  std::optional<Crop> crop;     // for `confirm`, if the box is not enough
  bool sure = false;            // somebody is there, so the model need only see some of them
  bool is_face = false;         // a face detector gave the box, so it is a sign of a person by itself
  std::vector<Circle> heads{};  // all that are known in the frame, for a model that must not see its neighbours'
};

/// Finds people for one top-down model. Like a model, it never changes. The defaults suit a detector of whole bodies.
class Detector {
 public:
  explicit Detector(std::shared_ptr<const PoseModel> model) : model_(std::move(model)) {}
  virtual ~Detector() = default;

  std::filesystem::file_time_type written;  // Its file had last been written then, when it was loaded.
  Tiling tiling;

  /// Its boxes hold whole bodies, so they can vouch for a track whose pose is poorly seen, and set its crop right.
  bool boxes_bodies = false;

  /// It finds faces and heads, so every track must show one, or another sign of a person.
  bool finds_heads = false;

  std::vector<InputSetting> input_settings;

  /// All that it runs, so that a lane can compile them beforehand.
  virtual std::vector<const Graph*> networks() const = 0;

  /// In the frame's pixels. Tiles overlap, so one person may be there several times.
  virtual std::vector<Candidate> detect(const cv::Mat& image, std::span<const Crop> tiles,
                                        const RunBatch& run) const = 0;

  /// If it `finds_heads`: the faces at and around this pose's head.
  virtual std::vector<Candidate> faces_around(const cv::Mat& /*image*/, const Detection&, const RunBatch&) const {
    return {};
  }

  /// If it `finds_heads`: whether a close look shows a head where the pose has one, even if it is turned away.
  virtual bool sees_head(const cv::Mat& /*image*/, const Detection&, const RunBatch&) const { return false; }

  /// Where to look for someone whom the tracker has lost.
  virtual Candidate expect(const Detection& missing) const;

  /// Whether the candidate is this person, and so needs no look.
  virtual bool explains(const Detection& person, const Candidate& candidate) const;

  /// The pose of whoever is there, if that is somebody who is not among `known`.
  virtual std::optional<Detection> confirm(const cv::Mat& image, const Candidate& candidate,
                                           const std::vector<Detection>& known, const RunBatch& run) const;

 protected:
  std::shared_ptr<const PoseModel> model_;
};

/// A row of the table of detectors.
struct DetectorKind {
  std::string names;  // for messages
  std::function<bool(const std::string& name)> recognises;
  std::function<std::shared_ptr<Detector>(const ModelSpec&, std::shared_ptr<const PoseModel>, const Progress&)> load;
  std::function<std::vector<ListedModel>()> list{};
  bool takes_settings = false;
};

/// Call it before any thread starts.
void add_detector(DetectorKind kind);

std::string detector_names();

/// The default comes first.
std::vector<ListedModel> listed_detectors();

/// "" stands for the default. Fails with the valid names.
const DetectorKind& find_detector(const ModelSpec& spec);

std::shared_ptr<const Detector> load_detector(const ModelSpec& spec, std::shared_ptr<const PoseModel> model,
                                              const Progress& progress = ignore_progress);

}  // namespace posescope
