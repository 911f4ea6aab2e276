#include "pose/fusion.h"

#include <algorithm>
#include <opencv2/core.hpp>

#include "pose/pose_nms.h"

namespace posescope {
namespace {

/// A vote is one estimate's place for a joint.
struct Vote {
  Point at;
  float weight;
};

/// Tells whether the second pose fits the first better with its left and right exchanged.
bool sides_differ(const Detection& person, const Detection& other) {
  const Detection exchanged = with_sides_exchanged(other);
  return cv::sum(joint_distances(person, exchanged))[0] < cv::sum(joint_distances(person, other))[0];
}

/// Returns the most that the joint's heatmap has in the cells around it, or 0 if there are none.
float heat_at(const Detection& person, int joint) {
  const Heatmaps& heatmaps = person.heatmaps;
  const Point unit = person.crop.from_frame(person.keypoints[joint].at);
  if (!heatmaps.maps || !Box(0, 0, 1, 1).contains(unit)) return 0;
  const cv::Point cell = Point(unit.x * heatmaps.span.x, unit.y * heatmaps.span.y);
  const cv::Size all(static_cast<int>(heatmaps.maps.shape[2]), static_cast<int>(heatmaps.maps.shape[1]));
  const cv::Rect around = cv::Rect(cell.x - 1, cell.y - 1, 3, 3) & cv::Rect({}, all);
  float most = 0;
  for (int y = around.y; y < around.br().y; ++y) {
    for (int x = around.x; x < around.br().x; ++x)
      most = std::max(most, heatmaps.probability(heatmaps.raw(joint, y, x)));
  }
  return most;
}

/// Returns the mean of the places that lie within `tolerance` of each other, which those further off hardly move.
Point weighted_median(const std::vector<Vote>& votes, float tolerance) {
  Point median;
  for (int round = 0; round < 4; ++round) {
    cv::Point2d sum;
    double total = 0;
    for (const Vote& vote : votes) {
      const double distance = round == 0 ? 0 : cv::norm(vote.at - median);
      const double weight = vote.weight / std::max<double>(distance, tolerance);
      sum += cv::Point2d(vote.at) * weight;
      total += weight;
    }
    median = sum / total;
  }
  return median;
}

}  // namespace

void fuse_poses(Detection& person, std::vector<Detection> estimates) {
  estimates.push_back(person);
  std::erase_if(estimates, [](const Detection& one) { return !(one.score > 0); });
  if (estimates.empty()) return;

  std::vector<std::vector<Vote>> votes(person.keypoints.size());
  for (const Detection& one : estimates) {
    const bool exchanged = sides_differ(person, one);
    for (int joint = 0; joint < std::ssize(votes); ++joint) {
      const int theirs = exchanged ? person.skeleton->opposite(joint) : joint;
      // An estimate that is sure of a joint all but outvotes those that guess it.
      const float weight = one.score * std::pow(0.05F + heat_at(one, theirs), 4.0F);
      votes[joint].push_back({one.keypoints[theirs].at, weight});
    }
  }

  person.unsmoothed = person.keypoints;
  const float tolerance = std::max(0.03F * size_of(person), 0.1F);
  double agreement = 0, counted = 0;
  for (size_t joint = 0; joint < votes.size(); ++joint) {
    Keypoint& fused = person.keypoints[joint];
    fused.at = weighted_median(votes[joint], tolerance);
    if (fused.score < default_confidence) continue;
    for (const Vote& vote : votes[joint]) {
      agreement += std::exp(-std::pow(cv::norm(vote.at - fused.at) / tolerance, 2) / 2);
      ++counted;
    }
  }
  if (counted > 0) person.score *= static_cast<float>(1 + agreement / counted) / 2;
}

}  // namespace posescope
