#include "results/privacy.h"

#include <opencv2/imgproc.hpp>

namespace posescope {
namespace {

/// Leaves only patches of colour, since an ordinary blur can be partly undone. A face that fills a quarter of the
/// picture is four patches wide.
cv::Mat blurred(const cv::Mat& image) {
  constexpr int samples = 16;  // A patch is averaged from this many samples along each side.
  const double patch = std::sqrt(static_cast<double>(image.total())) / 8;
  const cv::Size patches(cvCeil(image.cols / patch), cvCeil(image.rows / patch));
  cv::Mat sampled, few, soft, whole;
  cv::resize(image, sampled, patches * samples);
  cv::resize(sampled, few, patches, 0, 0, cv::INTER_AREA);
  cv::resize(few, soft, sampled.size(), 0, 0, cv::INTER_CUBIC);
  cv::blur(soft, soft, {samples / 2 + 1, samples / 2 + 1});
  cv::resize(soft, whole, image.size());
  return whole;
}

/// When the arms hide a face, a network bunches its points together, so the trunk sets a least size for the head.
Circle ample_head_of(const Pose& person) {
  // This is the head's radius over the trunk's length. A doubtful pose may have missed the head, so it gets more room.
  const float head_to_trunk = person.score >= 0.7F ? 0.22F : 0.4F;
  Circle head = head_of(person);
  head.radius = std::max(head.radius, head_to_trunk * Torso(person).longest_side());
  return head;
}

/// Marks the parts of a frame that stay sharp. It is smaller than the frame, which is quick and softens its edges.
class SharpMask {
 public:
  explicit SharpMask(cv::Size frame)
      : frame_(frame),
        scale_(std::min(1.0F, longest_side / static_cast<float>(std::max(frame.width, frame.height)))),
        cells_(cv::Mat1b::zeros(cvCeil(static_cast<float>(frame.height) * scale_),
                                cvCeil(static_cast<float>(frame.width) * scale_))) {}

  /// Adds the trunk and the limbs, with widths in proportion to the head.
  void add_body(const Pose& person) {
    const float head = head_of(person).radius;
    if (!(head < reach)) return;
    std::vector<cv::Point> trunk;
    for (const Joint corner : Torso::corners) {
      if (const Keypoint* joint = person.joint(corner); joint != nullptr && placed(*joint))
        trunk.push_back(cell_of(joint->at));
    }
    if (trunk.empty()) return;
    cv::fillPoly(cells_, std::vector<std::vector<cv::Point>>{trunk}, 255);
    cv::polylines(cells_, trunk, true, 255, thickness_of(1.8F * head));
    for (const auto& [a, b] : person.skeleton->edges) {
      const Keypoint &from = person.keypoints[a], &to = person.keypoints[b];
      if (!person.skeleton->on_the_head(a) && !person.skeleton->on_the_head(b) && placed(from) && placed(to))
        cv::line(cells_, cell_of(from.at), cell_of(to.at), 255, thickness_of(1.6F * head));
    }
  }

  /// Removes a head with its hair, room for an error of the pose, and the width of the soft edge.
  void remove_head(const Circle& head) {
    if (within_reach(head.centre) && head.radius >= 0 && head.radius < reach)
      cv::circle(cells_, cell_of(head.centre), cvCeil(1.4F * head.radius * scale_) + soft_edge / 2 + 1, 0, cv::FILLED);
  }

  void copy_sharp_parts(const cv::Mat& image, cv::Mat& picture) const {
    cv::Mat1b soft, weights;
    cv::blur(cells_, soft, {soft_edge, soft_edge});
    cv::resize(soft, weights, frame_);
    for (int y = 0; y < weights.rows; ++y) {
      const uchar *weight = weights[y], *sharp = image.ptr(y);
      uchar* shown = picture.ptr(y);
      for (int x = 0; x < weights.cols; ++x) {
        if (weight[x] == 0) continue;
        for (int i = 3 * x; i < 3 * x + 3; ++i)
          shown[i] = static_cast<uchar>((weight[x] * sharp[i] + (255 - weight[x]) * shown[i]) / 255);
      }
    }
  }

 private:
  static constexpr float longest_side = 480, reach = 1e5F;  // The side is in cells, and the reach in pixels.
  static constexpr int soft_edge = 5;                       // The edge's width is in cells.

  static bool within_reach(Point place) { return std::abs(place.x) + std::abs(place.y) < reach; }

  /// A joint beyond the frame still tells where its limb leaves the picture.
  bool placed(const Keypoint& joint) const {
    return within_reach(joint.at) && (joint.score >= default_confidence || !inside(joint.at, frame_));
  }

  cv::Point cell_of(Point place) const { return place * scale_; }
  int thickness_of(float pixels) const { return std::clamp(cvRound(pixels * scale_), 1, cvRound(longest_side)); }

  cv::Size frame_;
  float scale_;
  cv::Mat1b cells_;
};

}  // namespace

cv::Mat plain_picture(cv::Size size) { return {size, CV_8UC3, cv::Scalar(23, 16, 13)}; }

cv::Mat private_picture(const Result& result, Privacy privacy) {
  if (privacy == Privacy::off) return result.frame.image;
  if (privacy == Privacy::plain) return plain_picture(result.frame.size());
  cv::Mat picture = blurred(result.frame.image);
  if (!result.faces) return picture;
  SharpMask mask(picture.size());
  for (const Pose& person : result.people) mask.add_body(person);
  for (const Pose& person : result.people) mask.remove_head(ample_head_of(person));
  for (const std::vector<Circle>& heads : {result.removed_heads, *result.faces}) {
    for (const Circle& head : heads) mask.remove_head(head);
  }
  mask.copy_sharp_parts(result.frame.image, picture);
  return picture;
}

}  // namespace posescope
