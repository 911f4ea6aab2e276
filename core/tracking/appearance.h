#pragma once

#include <opencv2/core/mat.hpp>

#include "pose/pose.h"

namespace posescope {

/// One person in new light has this much likeness to themselves. Two in different clothes have less.
constexpr float least_similarity = 0.4F;

/// The colours under a pose: a histogram each for the head, torso, upper arms, thighs and shins.
class Appearance {
 public:
  Appearance(const Pose& person, const cv::Mat& image);

  /// The share of colours that both have on the same part, from 0 to 1.
  struct Similarity {
    float mean, least;  // over the parts
  };

  /// Nothing if they show no part in common.
  std::optional<Similarity> similarity(const Appearance& other) const;

  /// Averages in a look that came this long after the last. Old looks fade.
  void learn(const Appearance& appearance, double seconds);

 private:
  struct Part {
    std::vector<float> shares;  // empty if it was not seen
    int samples = 0;
  };
  std::array<Part, 5> parts_;
};

}  // namespace posescope
