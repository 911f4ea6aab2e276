#pragma once

#include "frame/frame.h"
#include "models/families.h"
#include "tracking/tracker.h"

namespace posescope {

/// `Candidate` is a place where somebody may be.
struct Candidate {
  float score = 0;
  Box box;                   // The box is around what the detector looks for, which may be only a face.
  std::optional<Crop> crop;  // `confirm` takes this crop, if the box is not enough.
  bool sure = false;         // Somebody is there, so the model need only see some of them.
  bool is_face = false;      // A face detector gave the box, so it is a sign of a person by itself.

  /// These are all the heads known in the frame, for a model that must not see the neighbours'.
  std::vector<Circle> heads{};
};

struct SearchSubject {
  const Frame& frame;
  const PoseModel& model;
  IdTracker& tracker;
  std::vector<Track>& people;  // Those who were tracked into the frame.
  const RunBatch& run;
};

/// Finds people for one top-down model, as a `BodyDetector` or a `HeadDetector`. Like a model, it never changes.
class Detector {
 public:
  explicit Detector(std::shared_ptr<const PoseModel> model) : model_(std::move(model)) {}
  virtual ~Detector() = default;

  std::filesystem::file_time_type written;  // This is its spec's `last_written` from when it was loaded.
  Tiling tiling;
  std::vector<InputSetting> input_settings;
  Proof proof;
  int64_t file_bytes = 0;

  /// Checks the people of a frame, sets right or drops those who have drifted, and adds those whom it finds.
  virtual void search(const SearchSubject& subject) const = 0;

  /// Returns all the networks that the detector runs, so that a lane can compile them beforehand.
  virtual std::vector<const Graph*> networks() const = 0;

  /// Does what `PoseModel::keep_meaningful` does, for one of those networks.
  virtual void keep_meaningful(std::span<const Tensor> /*outputs*/) const {}
  /// Returns candidates in the frame's pixels. Tiles overlap, so one person may be there several times.
  virtual std::vector<Candidate> detect(const cv::Mat& image, std::span<const Crop> tiles,
                                        const RunBatch& run) const = 0;

  /// Does the same for a picture, in which whoever is missed now is never found. A detector may choose its own tiles.
  virtual std::vector<Candidate> detect_in_still(const cv::Mat& image, std::span<const Crop> tiles,
                                                 const RunBatch& run) const {
    return detect(image, tiles, run);
  }

  /// Returns where to look for someone whom the tracker has lost.
  virtual Candidate expect(const Detection& missing) const;

  /// Tells whether the candidate is this person, so that no pose need be inferred for it.
  virtual bool explains(const Detection& person, const Candidate& candidate) const;

  /// Returns the pose of whoever is there, if that is somebody who is not among `known`.
  virtual std::optional<Detection> confirm(const cv::Mat& image, const Candidate& candidate,
                                           const std::vector<Detection>& known, const RunBatch& run) const;

 protected:
  std::shared_ptr<const PoseModel> model_;
};

/// `DetectorKind` is a row of the table of detectors.
struct DetectorKind {
  std::string names;  // Messages list the detectors by these names.
  std::function<bool(const std::string& name)> recognises;
  std::function<std::shared_ptr<Detector>(const ModelSpec&, std::shared_ptr<const PoseModel>, const Progress&)> load;
  std::function<std::vector<ListedModel>()> list{};
  bool takes_settings = false;
};

/// Call it before any thread starts.
void add_detector(DetectorKind kind);

std::string detector_names();

/// Lists the detectors that have names, with the default first.
std::vector<ListedModel> listed_detectors();

/// An empty spec stands for the default. An unknown one fails with the valid names.
const DetectorKind& find_detector(const ModelSpec& spec);

std::shared_ptr<const Detector> load_detector(const ModelSpec& spec, std::shared_ptr<const PoseModel> model,
                                              const Progress& progress = ignore_progress);

}  // namespace posescope
