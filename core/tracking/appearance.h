#pragma once

#include <opencv2/core/mat.hpp>

#include "pose/pose.h"

namespace posescope {

/// One person in new light has at least this similarity with themselves. Two in different clothes have less.
constexpr float least_similarity = 0.4F;

/// An appearance is the colours under a pose: a histogram each for the head, torso, upper arms, thighs and shins.
class Appearance {
 public:
  Appearance() = default;
  Appearance(const Pose& person, const cv::Mat& image);

  /// The similarity is the share of colours that both have on the same part, from 0 to 1.
  struct Similarity {
    float mean, least;  // Both are taken over the parts.
  };

  /// Compares two appearances. Returns nothing if they show no part in common.
  std::optional<Similarity> similarity(const Appearance& other) const;

  /// Averages in an appearance that came this long after the last. Old ones fade.
  void learn(const Appearance& appearance, double seconds);
  /// Averages in another appearance, so that all frames count alike.
  void add(const Appearance& other);

 private:
  struct Part {
    std::vector<float> shares;  // The histogram is empty if the part was not seen.
    int samples = 0;
  };
  std::array<Part, 5> parts_;
};

/// This counts neither for nor against.
constexpr Appearance::Similarity unknown_similarity{0.5F, 0.5F};

/// Returns the mean similarity, which may be the unknown one.
float likeness(const Appearance& a, const Appearance& b);

/// Tells whether every part is similar, which a pose of two people is not.
bool alike_all_over(const Appearance& a, const Appearance& b);

}  // namespace posescope
