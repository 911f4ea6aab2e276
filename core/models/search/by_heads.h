#pragma once

#include "models/detector.h"

namespace posescope {

/// The thresholds of the search by heads. Those without a source were set by trial, on the clips that
/// docs/performance.md lists.
inline constexpr struct HeadThresholds {
  // Faces
  float sure_face = 0.6F;    // MediaPipe's own threshold.
  float plain_face = 0.75F;  // Under a face that scores this much, and is twice the least, the body may be half hidden,
  float hidden_body = 0.1F;  // and so score this much less.
  float least_face_px = 8;   // Anything smaller can look like a face.
  float upright_cosine = 0.7F;  // A face's tilt of under 45° is seldom the body's own.
  float faces_to_hips = 3.5F;   // An adult's hips are so many faces under theirs,
  float faces_in_crop = 11;     // and BlazePose's crop around them is so many faces tall.
  float heads_in_tile = 12;     // In radii. The face then has a size that its detector sees well.

  // BlazePose's detector and landmarks
  float least_head_tile_px = 128;  // A smaller tile shows that detector only blur.
  float heads_in_crop = 15;        // In radii, since an adult is seven and a half heads tall.
  float nose_offset = 0.5F;        // A head is a pose's if it holds the nose, within this share of its width.
  float hopeless_pose = 0.02F;     // A first pass that scores less is not worth a second.
  float body_ratio = 2;  // A head and a face are one person's if their bodies differ by less than this factor.

  // Tracks
  float slip_radii = 1.5F;      // A track has slipped off a face that lies within so many radii of its head.
  float least_missing_px = 32;  // Someone missing is sought in a tile of twice their size, or twice this.
  double check_period = 0.29;   // Every head is checked so often, in step with the search of the whole frame.
  double patience = 0.4;        // A track may lack a second sign for so many seconds, which outlasts one check.
  double stray_period = 0.3;    // A face without a pose is tried again with the next search of the whole frame.
} by_heads;

/// A detector of faces and heads. Every track must show one, or another sign of a person.
class HeadDetector : public Detector {
 public:
  using Detector::Detector;

  void search(const SearchSubject& subject) const final;

  /// Returns the faces at and around this pose's head.
  virtual std::vector<Candidate> faces_around(const cv::Mat& image, const Detection&, const RunBatch&) const = 0;

  /// Tells whether a close view shows a head where the pose has one, even if it is turned away.
  virtual bool sees_head(const cv::Mat& image, const Detection&, const RunBatch&) const = 0;
};

}  // namespace posescope
