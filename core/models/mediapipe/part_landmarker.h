#pragma once

#include "models/model.h"
#include "pose/sampling.h"

namespace posescope {

/// A part landmarker is two networks that give the points of a hand or a face, for a person from any model. One finds
/// the crop, and the other the points, which give the next crop. Like a model, it never changes.
class PartLandmarker {
 public:
  /// Takes the names of two bundled networks. The second gives the points, and then their presence.
  PartLandmarker(const std::string& finder_file, const std::string& points_file);
  virtual ~PartLandmarker() = default;

  const Graph finder, landmarks;

  /// Asks for one hand or face of one frame. A face's `side` is the middle.
  struct Wanted {
    const cv::Mat& image;
    const Pose& person;
    Side side;
    const RunBatch& run;
  };

  /// Finds the part through the crop that the frame before gave, or else through a new one. It may have no points.
  Points find(const Wanted& wanted, const std::optional<Crop>& tracked) const;
  virtual Crop next_crop(const Points& points) const = 0;

  /// Where both hands' points lie on one hand, it goes to the nearer wrist. A missing hand is sought beside the
  /// other.
  void part_hands(Pose& person, const cv::Mat& image, const RunBatch& run) const;

 protected:
  /// The networks take levels from 0 to 1, with the frame's edge pixels repeated beyond it.
  static constexpr Sampling unit_pixels{.repeat_edges = true, .scale = {1.0F / 255, 1.0F / 255, 1.0F / 255}};

  static void run_on(const Graph& graph, const cv::Mat& image, const Crop& crop, const Sampling& sampling,
                     const RunBatch& run, const std::function<void(std::span<const Tensor>)>& read);

  /// Returns the square that is `scale` times the box's longer side, after the box has moved up by `lift` of its
  /// height.
  static Crop square_around(const Crop& box, float scale, float lift = 0);

  bool gives_logit_ = false;  // The network gives the presence as a logit.
  // These are in sides of the crop. Points further from the pose's than the first may be left behind by a quick move,
  // and those further than the second are someone else's.
  float doubtful_offset_ = 0.5F, most_offset_ = 0.5F;
  float depth_unit_ = 1;  // One unit of the network's z is this many pixels of the crop.

 private:
  struct Landmarks {
    Points points;
    double offset = INFINITY;  // This is the distance from the pose, in sides of the next crop.
  };

  Points infer(const cv::Mat& image, const Crop& crop, float least_presence, const RunBatch& run) const;
  /// Returns what the crop shows, unless that is too far from the pose to be this person's.
  Landmarks through(const Wanted& wanted, const std::optional<Crop>& crop, float least_presence) const;

  bool on_one_hand(const Points& a, const Points& b) const;
  /// Finds a hand that touches the other one. It may have no points.
  Points beside(const Points& other, const Wanted& wanted) const;

  /// Returns the finder's crop, unless the pose shows no such part.
  virtual std::optional<Crop> rough_crop(const Pose& person, Side side) const = 0;
  virtual std::optional<Crop> refined_crop(const Wanted& wanted, const Crop& rough) const = 0;

  virtual bool may_have_slipped(const Crop& /*crop*/, const Pose& /*person*/, Side /*side*/) const { return false; }

  /// Returns how far the points are from where the pose has this part, in pixels.
  virtual double offset(const Points& points, const Pose& person, Side side) const = 0;
};

std::unique_ptr<const PartLandmarker> load_hands();
std::unique_ptr<const PartLandmarker> load_face();

}  // namespace posescope
