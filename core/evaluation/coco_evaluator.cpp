// The rules and figures are those of COCO's keypoint task: cocodataset.org/#keypoints-eval.
#include "evaluation/coco_evaluator.h"

#include <algorithm>
#include <cfloat>
#include <numeric>
#include <random>

namespace posescope {
namespace {

constexpr size_t most_poses = 20;  // Only this many poses of a picture are scored.

/// COCO's sigmas say how far people who label the same joint differ, as a share of the person's size.
constexpr std::array<double, 17> coco_sigmas{0.026, 0.025, 0.025, 0.035, 0.035, 0.079, 0.079, 0.072, 0.072,
                                             0.062, 0.062, 0.107, 0.107, 0.087, 0.087, 0.089, 0.089};

/// Returns the object keypoint similarity (OKS) of a pose with a label. For someone with no labelled joints, any place
/// is right that lies within their box and its size again on each side.
double oks(const LabelledPerson& label, const Pose& pose) {
  const bool labelled = std::ranges::count(label.keypoints, 1.0F, &Keypoint::score) > 0;
  const Point size(label.box.width, label.box.height), low = label.box.tl() - size, high = label.box.br() + size;
  double total = 0, count = 0;
  for (size_t joint = 0; joint < coco_sigmas.size(); ++joint) {
    const Keypoint* seen = pose.joint(static_cast<Joint>(joint));
    if (seen == nullptr || (labelled && label.keypoints[joint].score == 0)) continue;
    const Point right = labelled ? label.keypoints[joint].at
                                 : Point(std::clamp(seen->at.x, low.x, high.x), std::clamp(seen->at.y, low.y, high.y));
    const double squared = (seen->at - right).ddot(seen->at - right), tolerance = 2 * coco_sigmas[joint];
    if (std::isfinite(squared)) total += std::exp(-squared / (2 * tolerance * tolerance * (label.area + DBL_EPSILON)));
    ++count;
  }
  return total / count;
}

/// Returns the free label that fits best, or -1. Those who count come first, and a crowd is always free.
int best_match(const std::vector<LabelledPerson>& labels, const std::vector<double>& fits,
               const std::vector<bool>& taken, double least) {
  int match = -1;
  for (const bool counting : {true, false}) {
    for (int i = 0; i < std::ssize(labels); ++i) {
      if (labels[i].counts != counting || (taken[i] && !labels[i].crowd) || fits[i] < least) continue;
      least = fits[i];
      match = i;
    }
    if (match >= 0) break;
  }
  return match;
}

/// By the even-odd rule, a ray to the right from inside crosses an odd number of sides.
bool in_polygon(Point place, const std::vector<Point>& corners) {
  bool odd = false;
  for (size_t i = 0; i < corners.size(); ++i) {
    const Point a = corners[i], b = corners[(i + 1) % corners.size()];
    if ((a.y > place.y) != (b.y > place.y) && place.x < a.x + (b.x - a.x) * (place.y - a.y) / (b.y - a.y)) odd = !odd;
  }
  return odd;
}

/// Tells whether most of the joints that the pose sees lie where nobody was labelled.
bool in_ignore_regions(const Pose& pose, const LabelledPicture& picture) {
  int balance = 0;
  for (const Keypoint& joint : pose.keypoints) {
    if (!(joint.score >= default_confidence) || !std::isfinite(joint.at.x + joint.at.y)) continue;
    const auto holds = [&](const std::vector<Point>& region) { return in_polygon(joint.at, region); };
    balance += std::ranges::any_of(picture.ignore_regions, holds) ? 1 : -1;
  }
  return balance > 0;
}

/// Returns the mean, over 101 recalls, of the best precision at that recall or above. `precisions` has one for each
/// hit.
double average_precision(std::vector<double> precisions, int64_t people) {
  for (size_t hit = precisions.size(); hit-- > 1;) precisions[hit - 1] = std::max(precisions[hit - 1], precisions[hit]);
  double total = 0;
  size_t hit = 0;
  for (int percent = 0; percent <= 100; ++percent) {
    while (hit < precisions.size() && static_cast<double>(hit + 1) / static_cast<double>(people) < percent * 0.01)
      ++hit;
    if (hit < precisions.size()) total += precisions[hit];
  }
  return total / 101;
}

}  // namespace

double CocoEvaluator::add(const LabelledPicture& picture, std::vector<Pose> poses) {
  std::erase_if(poses, [&](const Pose& pose) {
    const auto fits = [&](const LabelledPerson& label) { return label.counts && oks(label, pose) >= 0.5; };
    return std::isnan(pose.score) || (in_ignore_regions(pose, picture) && std::ranges::none_of(picture.people, fits));
  });
  std::ranges::stable_sort(poses, std::greater(), &Pose::score);
  poses.resize(std::min(poses.size(), most_poses));
  const std::vector<LabelledPerson>& labels = picture.people;
  const int64_t people = std::ranges::count(labels, true, &LabelledPerson::counts);
  totals_.people += people;
  people_.push_back(people);

  auto loss = static_cast<double>(people);
  std::vector taken(levels, std::vector<bool>(labels.size()));
  for (const Pose& pose : poses) {
    std::vector<double> fits;
    for (const LabelledPerson& label : labels) fits.push_back(oks(label, pose));
    Outcome& outcome = outcomes_.emplace_back(Outcome{pose.score, people_.size() - 1});
    for (size_t level = 0; level < levels; ++level) {
      const int match = best_match(labels, fits, taken[level], 0.5 + 0.05 * static_cast<double>(level));
      outcome.wrong[level] = match < 0;
      if (match < 0) continue;
      taken[level][match] = true;
      outcome.right[level] = labels[match].counts;
      if (level > 0 || !labels[match].counts) continue;
      loss -= fits[match];
      add_errors(labels[match], pose);
    }
    totals_.false_positives += outcome.wrong[0] ? 1 : 0;
    loss += outcome.wrong[0] ? 1 : 0;
  }
  return loss;
}

void CocoEvaluator::add_errors(const LabelledPerson& label, const Pose& pose) {
  ++totals_.found;
  for (size_t joint = 0; joint < coco_sigmas.size(); ++joint) {
    if (label.keypoints[joint].score == 0) continue;
    const double distance = cv::norm(pose.joint(static_cast<Joint>(joint))->at - label.keypoints[joint].at);
    JointError& error = totals_.joints[joint];
    const auto count = static_cast<double>(++error.count);
    error.pixels += (distance - error.pixels) / count;
    error.relative += (distance / std::sqrt(label.area + DBL_EPSILON) - error.relative) / count;
  }
}

std::vector<CocoEvaluator::Outcome> CocoEvaluator::ranked_outcomes() const {
  std::vector<Outcome> ranked = outcomes_;
  std::ranges::stable_sort(ranked, std::greater(), &Outcome::score);
  return ranked;
}

std::pair<double, double> CocoEvaluator::score(const std::vector<Outcome>& ranked, size_t level,
                                               const std::vector<int>& times) const {
  const int64_t people = std::inner_product(people_.begin(), people_.end(), times.begin(), int64_t{0});
  if (people == 0) return {};
  std::vector<double> precisions;
  double judged = 0;
  for (const Outcome& outcome : ranked) {
    for (int copy = 0; copy < times[outcome.picture]; ++copy) {
      judged += outcome.right[level] || outcome.wrong[level] ? 1 : 0;
      if (outcome.right[level]) precisions.push_back(static_cast<double>(precisions.size() + 1) / judged);
    }
  }
  return {average_precision(precisions, people), static_cast<double>(precisions.size()) / static_cast<double>(people)};
}

Accuracy CocoEvaluator::accuracy() const {
  const std::vector<Outcome> ranked = ranked_outcomes();
  Accuracy result = totals_;
  for (size_t level = 0; level < levels; ++level) {
    const auto [ap, recall] = score(ranked, level, std::vector(people_.size(), 1));
    result.ap += ap / levels;
    result.ar += recall / levels;
    if (level == 0) result.ap50 = ap;
    if (level == 5) result.ap75 = ap;
  }
  return result;
}

std::vector<double> CocoEvaluator::resampled_aps() const {
  constexpr size_t draws = 400;
  const std::vector<Outcome> ranked = ranked_outcomes();
  std::mt19937 random;  // The standard fixes its numbers, though not those of its distributions.
  std::vector<double> aps;
  while (aps.size() < draws && totals_.people > 0) {
    std::vector<int> times(people_.size());
    for (size_t i = 0; i < people_.size(); ++i) ++times[random() % people_.size()];
    // A set that shows nobody has no AP.
    if (std::inner_product(people_.begin(), people_.end(), times.begin(), int64_t{0}) == 0) continue;
    double& ap = aps.emplace_back();
    for (size_t level = 0; level < levels; ++level) ap += score(ranked, level, times).first / levels;
  }
  return aps;
}

Interval interval_of(std::vector<double> samples) {
  if (samples.empty()) return {};
  std::ranges::sort(samples);
  const size_t tail = samples.size() / 40;
  return {samples[tail], samples[samples.size() - 1 - tail]};
}

Interval interval_of_change(const std::vector<double>& a, std::vector<double> b) {
  for (size_t i = 0; i < b.size(); ++i) b[i] -= a.at(i);
  return interval_of(std::move(b));
}

}  // namespace posescope
