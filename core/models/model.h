#pragma once

#include <algorithm>
#include <filesystem>
#include <map>
#include <opencv2/core/mat.hpp>

#include "base/callbacks.h"
#include "graph/graph.h"
#include "models/model_spec.h"
#include "pose/detection.h"

namespace posescope {

/// A batch is several inputs for one network. Each is filled, run and read, and the tensors are valid only during the
/// call. Several may be on their way at once, on any threads.
struct Batch {
  size_t size;
  std::function<void(size_t index, const Tensor& input)> fill;
  std::function<void(size_t index, std::span<const Tensor> outputs)> read;
};

/// Runs a graph on some backend. This is all that models and detectors know of the engine.
using RunBatch = std::function<void(const Graph&, const Batch&)>;

/// Runs a network on each crop, and returns the lists that `read(crop, outputs)` gives, joined in the crops' order.
template <class Fill, class Read>
auto run_on_crops(const RunBatch& run, const Graph& graph, std::span<const Crop> crops, Fill fill, Read read) {
  using List = decltype(read(crops[0], std::span<const Tensor>()));
  std::vector<List> lists(crops.size());
  run(graph, {.size = crops.size(),
              .fill = [&](size_t i, const Tensor& input) { fill(crops[i], input); },
              .read = [&](size_t i, std::span<const Tensor> outputs) { lists[i] = read(crops[i], outputs); }});
  List all;
  for (List& list : lists) std::ranges::move(list, std::back_inserter(all));
  return all;
}

/// `InputSetting` is one thing about how a network takes its pixels or gives its results, which the user can change.
struct InputSetting {
  std::string key, value, help;
  bool assumed;                        // Neither the file nor the user gave the value.
  bool found = false;                  // The usual value did not suit the known picture, and this one did.
  std::vector<std::string> choices{};  // A setting that takes numbers has none.
};

/// Holds what came of trying a model on the known picture.
struct Proof {
  enum class Outcome { untried, passed, failed } outcome = Outcome::untried;
  std::string finding{};  // This says why it failed or could not be tried, or is "".

  bool failed() const { return outcome == Outcome::failed; }
};

/// Tells whether a network's input is [1, height, width, 3], and not [1, 3, height, width].
inline bool has_channels_last(const Shape& input) { return input[1] != 3 && input[3] == 3; }
/// Returns a network's input as [height, width, 3].
Tensor as_pixels(const Tensor& input);
/// Returns the size of the picture that a network takes.
cv::Size picture_size(const Graph& graph);

/// A network that takes a picture, and what goes before it. It never changes once it is loaded, so lanes on any
/// thread share it.
class Model {
 public:
  using Outputs = std::map<std::string, Tensor>;

  virtual ~Model() = default;

  Graph graph;                            // The graph has one input, and only the outputs that are decoded.
  std::vector<std::string> output_names;  // Each output has a name here. "heatmaps" is the one that `--dump` writes.
  std::vector<InputSetting> input_settings;
  Proof proof;
  int64_t file_bytes = 0;  // This is set for a model that is one file.

  /// A track starts from the first score on, and goes on from the second.
  float start_score = 0.5F, keep_score = 0.2F;

  virtual Crop crop_around(const Box& box) const = 0;
  Crop crop_of_frame(const cv::Mat& image) const { return crop_around({Point(), cv::Size2f(image.size())}); }
  virtual void fill_input(const cv::Mat& image, const Crop& crop, const Tensor& input) const = 0;
  Outputs by_name(std::span<const Tensor> outputs) const;

  /// Returns the settings that only a run can tell, from the outputs for a crop with a person in plain view.
  virtual ModelSettings measure(std::span<const Tensor> /*outputs*/, const Crop&) const { return {}; }
  /// Returns the score of a person at each place, for a model that sees the whole frame.
  virtual Heatmaps score_map(std::span<const Tensor> /*outputs*/) const { return {}; }
  /// Makes one run's outputs fit to be compared with another's, by taking out what means nothing.
  virtual void keep_meaningful(std::span<const Tensor> /*outputs*/) const {}
};

/// A model that gives joints.
class PoseModel : public Model {
 public:
  std::string name;
  std::filesystem::file_time_type written;  // Its spec's `last_written` from when it was loaded.
  std::shared_ptr<const Skeleton> skeleton;

  /// Models that state the same convention take each other's crops as they are. By default it is the model's name.
  std::string crop_convention;

  /// A one-stage model finds everybody in the whole frame, where a top-down model gives the one person whom its crop
  /// holds.
  bool one_stage = false;

  /// The model was trained on crops that it had placed itself, so a first pass through a box only gives the right crop.
  bool places_own_crop = false;

  /// The model blends the people in its crop, unless it sees only one head there.
  bool blends_neighbours = false;

  /// The model's detections come with `parts`. It can be loaded with any of `optional_parts`.
  Parts parts, optional_parts;
  /// Tells whether the model was loaded with just those of the wanted parts that it can give.
  bool suits(const Parts& wanted) const { return parts == wanted.within(optional_parts); }

  /// Adds the outputs for `parts`. This is called only while the model is being loaded.
  virtual void add_part_outputs() {}

  /// Things that only resemble a person seldom score this much.
  float clear_score() const { return start_score + 0.1F; }

  /// Fails if this only stands for a detector, so that it can be timed or validated.
  virtual void require_joints() const {}

  /// Returns the people of all the crops, in order. A joint outside the frame scores 0.
  std::vector<Detection> infer(const cv::Mat& image, std::span<const Crop> crops, const RunBatch& run) const;
  Detection infer_one(const cv::Mat& image, const Crop& crop, const RunBatch& run) const;

  /// Fuses this pose with two more, from turned crops of which one is flipped, like MMPose's flip test. For a picture,
  /// that does what smoothing does for a video.
  void flip_average(Detection& person, const cv::Mat& image, const RunBatch& run) const;

  /// Returns the people in one run's outputs. They own copies of their heatmaps.
  std::vector<Detection> read(std::span<const Tensor> outputs, const Crop& crop) const;

  /// Returns the faint people too, which a one-stage model's AP needs.
  std::vector<Detection> read_all(std::span<const Tensor> outputs, const Crop& crop) const;

  /// Returns where to look next for someone whom any model has seen.
  Crop crop_for(const Detection& person) const;

  /// Returns the crop of the person with the `own` head, with the other `heads` painted out if this model needs that.
  Crop with_neighbours_painted(Crop crop, const Circle& own, const std::vector<Circle>& heads) const;

 private:
  /// Gives each person's score and keypoints, and their heatmaps and next crop if the network has those.
  virtual std::vector<Detection> decode(const Outputs& outputs, const Crop& crop) const = 0;

  /// A model whose `decode` leaves out the people under `keep_score` can also take another limit.
  virtual std::vector<Detection> decode_from(const Outputs& outputs, const Crop& crop, float /*least_score*/) const {
    return decode(outputs, crop);
  }

  /// Adds what is the same for every model to the decoded people.
  std::vector<Detection> completed(std::vector<Detection> people, const Crop& crop) const;

  /// A model overrides this if a person's score depends on which joints the frame holds.
  virtual float score_within(const Detection& person, cv::Size /*frame*/) const { return person.score; }

  virtual Crop crop_from_joints(const Detection& person) const;
};

}  // namespace posescope
