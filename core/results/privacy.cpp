#include "results/privacy.h"

#include <opencv2/imgproc.hpp>

namespace posescope {
namespace {

/// Leaves only a few patches of colour, whatever the head's size. An ordinary blur can be partly undone.
void blur_head(cv::Mat& picture, const Circle& head) {
  constexpr int patches = 5;
  const float radius =
      std::clamp(1.5F * head.radius, 4.0F, 1e5F);  // with the hair, and room for an error of the pose
  const Box around = grown({head.centre, cv::Size2f()}, radius) & Box(cv::Rect({}, picture.size()));
  const cv::Rect area = cv::Rect(around) & cv::Rect({}, picture.size());
  if (!std::isfinite(radius + head.centre.x + head.centre.y) || area.empty()) return;
  const auto across = [&](int pixels) { return cvCeil(patches * static_cast<float>(pixels) / (2 * radius + 2)); };
  cv::Mat few, soft, inside = cv::Mat1b::zeros(area.size());
  cv::resize(picture(area), few, {across(area.width), across(area.height)}, 0, 0, cv::INTER_AREA);
  cv::resize(few, soft, area.size(), 0, 0, cv::INTER_CUBIC);
  cv::circle(inside, cv::Point(head.centre) - area.tl(), cvCeil(radius), 255, cv::FILLED);
  soft.copyTo(picture(area), inside);
}

}  // namespace

Result unsearched(const Frame& frame) {
  const auto side = static_cast<float>(std::max(frame.size().width, frame.size().height));
  return {.frame = frame, .other_heads = {{Point(cv::Point(frame.size())) / 2, side / 2}}};
}

cv::Mat plain_picture(cv::Size size) { return {size, CV_8UC3, cv::Scalar(23, 16, 13)}; }

cv::Mat private_picture(const Result& result, Privacy privacy) {
  if (privacy == Privacy::off) return result.frame.image;
  if (privacy == Privacy::plain) return plain_picture(result.frame.size());
  cv::Mat picture = result.frame.image.clone();
  for (const Circle& head : heads_in(result)) blur_head(picture, head);
  return picture;
}

}  // namespace posescope
