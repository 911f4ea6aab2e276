#pragma once

#include <bitset>

#include "evaluation/labels.h"

namespace posescope {

/// A joint's errors are means over the labelled people who were found.
struct JointError {
  int64_t count = 0;
  double pixels = 0;
  double relative = 0;  // This is relative to the root of the person's area.
};

/// These are COCO's keypoint measures, for people of all sizes.
struct Accuracy {
  double ap = 0, ap50 = 0, ap75 = 0, ar = 0;
  int64_t people = 0;           // These are the labelled people who count.
  int64_t found = 0;            // This many of them were matched at an OKS of 0.5.
  int64_t false_positives = 0;  // This many poses fit nobody that well.
  std::array<JointError, 17> joints{};
};

/// `Interval` holds the middle 95% of some resampled figures.
struct Interval {
  double low = 0, high = 0;
};

Interval interval_of(std::vector<double> samples);
/// Returns the interval of b − a, for two lists of the same draws.
Interval interval_of_change(const std::vector<double>& a, std::vector<double> b);

/// Matches poses with labels as COCO's evaluation does. It keeps a few bytes of each pose.
class CocoEvaluator {
 public:
  /// Returns the picture's loss: 1 for each false positive and each person who is missed, and what the others lack of
  /// an OKS of 1. The poses must have every labelled joint.
  double add(const LabelledPicture& picture, std::vector<Pose> poses);

  Accuracy accuracy() const;
  /// Returns the AP of many sets that are drawn from the pictures with replacement. The draws depend only on the number
  /// of pictures, so two evaluators' lists can be subtracted entry by entry.
  std::vector<double> resampled_aps() const;

 private:
  static constexpr size_t levels = 10;  // The thresholds of OKS run from 0.5 to 0.95.

  struct Outcome {
    float score;
    size_t picture;
    std::bitset<levels> right, wrong;  // A pose is neither if it is on a crowd or on someone with no joints.
  };

  void add_errors(const LabelledPerson& label, const Pose& pose);

  std::vector<Outcome> ranked_outcomes() const;
  /// Returns the AP and the recall at one level, with each picture counted so many times.
  std::pair<double, double> score(const std::vector<Outcome>& ranked, size_t level,
                                  const std::vector<int>& times) const;

  std::vector<Outcome> outcomes_;
  std::vector<int64_t> people_;  // Each picture has this many who count.
  Accuracy totals_;
};

}  // namespace posescope
